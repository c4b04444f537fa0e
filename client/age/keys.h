// The symmetric primitives of age: HKDF-SHA-256 and ChaCha20-Poly1305.
#ifndef LATTE_CLIENT_AGE_KEYS_H_
#define LATTE_CLIENT_AGE_KEYS_H_

#include <array>
#include <span>
#include <string_view>

#include "core/base/bytes.h"
#include "core/base/secret.h"

namespace latte::age {

using FileKey = SecretArray<16>;
using Key = SecretArray<32>;
using Nonce = std::array<uint8_t, 12>;

inline constexpr size_t kTagBytes = 16;

FileKey NewFileKey();
Key DeriveKey(ByteView secret, ByteView salt, std::string_view info);

// `sealed` is kTagBytes longer than `plaintext`.
void Seal(const Key& key, const Nonce& nonce, ByteView plaintext, std::span<uint8_t> sealed);
// False if `sealed` is not authentic. `plaintext` has room for all of it but the tag.
bool Open(const Key& key, const Nonce& nonce, ByteView sealed, std::span<uint8_t> plaintext);

}  // namespace latte::age

#endif  // LATTE_CLIENT_AGE_KEYS_H_
