// AES-256-GCM with a random nonce, as nonce || ciphertext || tag.
#ifndef LATTE_SERVER_CUSTODY_AEAD_H_
#define LATTE_SERVER_CUSTODY_AEAD_H_

#include <optional>

#include "core/base/bytes.h"
#include "core/base/secret.h"

namespace latte::custody {

inline constexpr size_t kKeyBytes = 32;
inline constexpr size_t kNonceBytes = 12;
inline constexpr size_t kTagBytes = 16;

// `key` has kKeyBytes.
Bytes AeadSeal(ByteView key, ByteView associated, ByteView plaintext);
std::optional<SecretBytes> AeadOpen(ByteView key, ByteView associated, ByteView sealed);

}  // namespace latte::custody

#endif  // LATTE_SERVER_CUSTODY_AEAD_H_
