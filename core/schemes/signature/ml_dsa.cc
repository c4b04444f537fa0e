#include "core/schemes/signature/ml_dsa.h"

#include <openssl/bytestring.h>
#include <openssl/mldsa.h>

#include "absl/log/absl_check.h"
#include "core/base/random.h"

namespace latte {
namespace {

class MlDsa65Key final : public SigningKey {
 public:
  explicit MlDsa65Key(ByteView seed) : key_(1), public_key_(MLDSA65_PUBLIC_KEY_BYTES) {
    const auto expanded = std::make_unique<MLDSA65_public_key>();
    CBB out;
    ABSL_CHECK(MLDSA65_private_key_from_seed(key_.data(), seed.data(), seed.size()) &&
               MLDSA65_public_from_private(expanded.get(), key_.data()) &&
               CBB_init_fixed(&out, public_key_.data(), public_key_.size()) &&
               MLDSA65_marshal_public_key(&out, expanded.get()));
    // BoringSSL leaves the seed there.
    WipeStack();
  }

  ByteView public_key() const override { return public_key_; }

  Bytes Sign(ByteView message) const override {
    Bytes signature(MLDSA65_SIGNATURE_BYTES);
    ABSL_CHECK(
        MLDSA65_sign(signature.data(), key_.data(), message.data(), message.size(), nullptr, 0));
    WipeStack();
    return signature;
  }

 private:
  LockedVector<MLDSA65_private_key> key_;
  Bytes public_key_;
};

}  // namespace

SecretBytes GenerateMlDsa65Key() {
  SecretBytes seed(MLDSA_SEED_BYTES);
  SystemRandom(seed);
  return seed;
}

std::unique_ptr<SigningKey> LoadMlDsa65Key(ByteView secret_key) {
  if (secret_key.size() != MLDSA_SEED_BYTES) return nullptr;
  return std::make_unique<MlDsa65Key>(secret_key);
}

bool VerifyMlDsa65(ByteView public_key, ByteView message, ByteView signature) {
  const auto key = std::make_unique<MLDSA65_public_key>();
  CBS in;
  CBS_init(&in, public_key.data(), public_key.size());
  return public_key.size() == MLDSA65_PUBLIC_KEY_BYTES &&
         MLDSA65_parse_public_key(key.get(), &in) &&
         MLDSA65_verify(key.get(), signature.data(), signature.size(), message.data(),
                        message.size(), nullptr, 0);
}

}  // namespace latte
