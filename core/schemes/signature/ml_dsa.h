// BoringSSL's ML-DSA-65 (FIPS 204), with an empty context. The secret key is the 32-byte seed.
#ifndef LATTE_CORE_SCHEMES_SIGNATURE_ML_DSA_H_
#define LATTE_CORE_SCHEMES_SIGNATURE_ML_DSA_H_

#include <memory>

#include "core/base/secret.h"
#include "core/schemes/signature/signing_key.h"

namespace latte {

SecretBytes GenerateMlDsa65Key();
// Null if the key is malformed.
std::unique_ptr<SigningKey> LoadMlDsa65Key(ByteView secret_key);
bool VerifyMlDsa65(ByteView public_key, ByteView message, ByteView signature);

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_SIGNATURE_ML_DSA_H_
