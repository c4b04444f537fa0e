#include "server/custody/aead.h"

#include <openssl/aead.h>
#include <openssl/err.h>

#include "absl/log/check.h"
#include "core/base/random.h"

namespace latte::custody {
namespace {

// BoringSSL does not wipe the key schedule.
class Context {
 public:
  explicit Context(ByteView key) {
    CHECK(EVP_AEAD_CTX_init(&context_, EVP_aead_aes_256_gcm(), key.data(), key.size(), kTagBytes,
                            nullptr));
  }
  ~Context() {
    EVP_AEAD_CTX_cleanup(&context_);
    Wipe(&context_, sizeof context_);
  }
  const EVP_AEAD_CTX* get() const { return &context_; }

 private:
  EVP_AEAD_CTX context_;
};

}  // namespace

Bytes AeadSeal(ByteView key, ByteView associated, ByteView plaintext) {
  Bytes sealed(kNonceBytes + plaintext.size() + kTagBytes);
  SystemRandom(std::span(sealed).first(kNonceBytes));
  size_t size = 0;
  CHECK(EVP_AEAD_CTX_seal(Context(key).get(), sealed.data() + kNonceBytes, &size,
                          sealed.size() - kNonceBytes, sealed.data(), kNonceBytes, plaintext.data(),
                          plaintext.size(), associated.data(), associated.size()));
  return sealed;
}

std::optional<SecretBytes> AeadOpen(ByteView key, ByteView associated, ByteView sealed) {
  if (sealed.size() < kNonceBytes + kTagBytes) return std::nullopt;
  const ByteView ciphertext = sealed.subspan(kNonceBytes);
  SecretBytes plaintext(ciphertext.size() - kTagBytes);
  size_t size = 0;
  if (!EVP_AEAD_CTX_open(Context(key).get(), plaintext.data(), &size, plaintext.size(),
                         sealed.data(), kNonceBytes, ciphertext.data(), ciphertext.size(),
                         associated.data(), associated.size())) {
    ERR_clear_error();
    return std::nullopt;
  }
  return plaintext;
}

}  // namespace latte::custody
