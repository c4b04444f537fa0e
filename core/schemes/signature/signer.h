// The secret half of the signature schemes, apart from verifier.h so that senders link less.
#ifndef LATTE_CORE_SCHEMES_SIGNATURE_SIGNER_H_
#define LATTE_CORE_SCHEMES_SIGNATURE_SIGNER_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/secret.h"
#include "core/schemes/signature/signing_key.h"
#include "core/schemes/signature/verifier.h"

namespace latte {

// Immutable, thread-safe and cheap to copy.
class Signer {
 public:
  // A fresh secret key, encoded for Create.
  static SecretBytes GenerateKey(const SignatureScheme& scheme);
  // DataLoss if `secret_key` is malformed.
  static absl::StatusOr<Signer> Create(const SignatureScheme& scheme, ByteView secret_key);

  const SignatureScheme& scheme() const { return *scheme_; }
  ByteView public_key() const { return key_->public_key(); }
  Bytes Sign(std::string_view label, ByteView message) const {
    return key_->Sign(LabelledMessage(label, message));
  }

 private:
  Signer(const SignatureScheme& scheme, std::shared_ptr<const SigningKey> key)
      : scheme_(&scheme), key_(std::move(key)) {}

  const SignatureScheme* scheme_;
  std::shared_ptr<const SigningKey> key_;
};

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_SIGNATURE_SIGNER_H_
