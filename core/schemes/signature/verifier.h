// The public half of the signature schemes that sign realm files and audit checkpoints.
#ifndef LATTE_CORE_SCHEMES_SIGNATURE_VERIFIER_H_
#define LATTE_CORE_SCHEMES_SIGNATURE_VERIFIER_H_

#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/bytes.h"

namespace latte {

inline constexpr std::string_view kDefaultSignatureScheme = "ml-dsa-65";

struct SignatureScheme {
  std::string_view name;
  // Classical core-SVP estimate.
  int security_bits;
  // False for any malformed or non-canonical key or signature.
  bool (*verify)(ByteView public_key, ByteView message, ByteView signature);
};

std::span<const SignatureScheme> AllSignatureSchemes();
// InvalidArgument, with the choices, for an unknown name.
absl::StatusOr<const SignatureScheme*> FindSignatureScheme(std::string_view name);

// What a scheme signs in place of `message`: `label` names the kind of document, so that a
// signature on one kind is never valid for another.
Bytes LabelledMessage(std::string_view label, ByteView message);

// DataLoss unless `signature` came from Signer::Sign with this label and message.
absl::Status VerifySignature(const SignatureScheme& scheme, ByteView public_key,
                             std::string_view label, ByteView message, ByteView signature);

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_SIGNATURE_VERIFIER_H_
