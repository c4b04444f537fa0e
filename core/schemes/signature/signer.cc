#include "core/schemes/signature/signer.h"

#include <algorithm>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "core/schemes/signature/ml_dsa.h"

namespace latte {
namespace {

struct KeyFunctions {
  std::string_view scheme;
  SecretBytes (*generate)();
  std::unique_ptr<SigningKey> (*load)(ByteView secret_key);
};

constexpr KeyFunctions kKeyFunctions[] = {
    {kDefaultSignatureScheme, GenerateMlDsa65Key, LoadMlDsa65Key},
};

const KeyFunctions& FunctionsOf(const SignatureScheme& scheme) {
  const auto* found = std::ranges::find(kKeyFunctions, scheme.name, &KeyFunctions::scheme);
  ABSL_CHECK(found != std::end(kKeyFunctions)) << scheme.name << " has no signer";
  return *found;
}

}  // namespace

SecretBytes Signer::GenerateKey(const SignatureScheme& scheme) {
  return FunctionsOf(scheme).generate();
}

absl::StatusOr<Signer> Signer::Create(const SignatureScheme& scheme, ByteView secret_key) {
  std::unique_ptr<SigningKey> key = FunctionsOf(scheme).load(secret_key);
  if (key == nullptr) {
    return absl::DataLossError(absl::StrCat("the ", scheme.name, " secret key is malformed"));
  }
  return Signer(scheme, std::move(key));
}

}  // namespace latte
