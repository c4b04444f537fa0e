#ifndef LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_VERIFY_H_
#define LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_VERIFY_H_

#include "core/schemes/ntru_plus_sign/encoding.h"

namespace latte::ntru_plus_sign {

// Whether (z1, 2^d h) is within both norm bounds.
bool IsShort(const Parameters& set, const Signature& signature);

// Figure 1. False for a malformed key or signature too.
bool Verify(const Parameters& set, ByteView public_key, ByteView message, ByteView signature);

}  // namespace latte::ntru_plus_sign

#endif  // LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_VERIFY_H_
