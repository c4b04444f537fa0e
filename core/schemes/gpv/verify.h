#ifndef LATTE_CORE_SCHEMES_GPV_VERIFY_H_
#define LATTE_CORE_SCHEMES_GPV_VERIFY_H_

#include "core/schemes/gpv/parameters.h"

namespace latte::gpv {

// False for any malformed key or signature.
bool Verify(const Parameters& set, ByteView public_key, ByteView message, ByteView signature);

// The verifier's test of a whole preimage.
bool IsShort(const Parameters& set, const PolynomialRow& preimage);

}  // namespace latte::gpv

#endif  // LATTE_CORE_SCHEMES_GPV_VERIFY_H_
