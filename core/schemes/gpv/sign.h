#ifndef LATTE_CORE_SCHEMES_GPV_SIGN_H_
#define LATTE_CORE_SCHEMES_GPV_SIGN_H_

#include <memory>

#include "core/schemes/gpv/parameters.h"
#include "core/schemes/signature/signing_key.h"

namespace latte::gpv {

// Generating, loading and signing all take constant time.
SecretBytes GenerateKey(const Parameters& set);
// Null if the key is malformed, or its trapdoor too long to sign with safely.
std::unique_ptr<SigningKey> LoadKey(const Parameters& set, ByteView secret_key);

}  // namespace latte::gpv

#endif  // LATTE_CORE_SCHEMES_GPV_SIGN_H_
