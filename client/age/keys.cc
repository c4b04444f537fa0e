#include "client/age/keys.h"

#include <openssl/aead.h>
#include <openssl/digest.h>
#include <openssl/err.h>
#include <openssl/hkdf.h>

#include "absl/log/absl_check.h"
#include "core/base/random.h"

namespace latte::age {
namespace {

// BoringSSL's own clean-up leaves this cipher's key in the context.
struct Cipher {
  explicit Cipher(const Key& key) {
    ABSL_CHECK(EVP_AEAD_CTX_init(&context, EVP_aead_chacha20_poly1305(), key.data(), key.size(),
                                 kTagBytes, nullptr));
  }
  ~Cipher() {
    EVP_AEAD_CTX_cleanup(&context);
    Wipe(&context, sizeof(context));
  }
  EVP_AEAD_CTX context;
};

}  // namespace

FileKey NewFileKey() {
  FileKey key;
  SystemRandom(key);
  return key;
}

Key DeriveKey(ByteView secret, ByteView salt, std::string_view info) {
  Key key;
  ABSL_CHECK(HKDF(key.data(), key.size(), EVP_sha256(), secret.data(), secret.size(), salt.data(),
                  salt.size(), AsBytes(info).data(), info.size()));
  return key;
}

void Seal(const Key& key, const Nonce& nonce, ByteView plaintext, std::span<uint8_t> sealed) {
  const Cipher cipher(key);
  size_t size = 0;
  ABSL_CHECK(EVP_AEAD_CTX_seal(&cipher.context, sealed.data(), &size, sealed.size(), nonce.data(),
                               nonce.size(), plaintext.data(), plaintext.size(), nullptr, 0));
}

bool Open(const Key& key, const Nonce& nonce, ByteView sealed, std::span<uint8_t> plaintext) {
  const Cipher cipher(key);
  size_t size = 0;
  if (EVP_AEAD_CTX_open(&cipher.context, plaintext.data(), &size, plaintext.size(), nonce.data(),
                        nonce.size(), sealed.data(), sealed.size(), nullptr, 0)) {
    return true;
  }
  ERR_clear_error();
  return false;
}

}  // namespace latte::age
