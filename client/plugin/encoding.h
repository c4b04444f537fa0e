// Latte's recipients and identities for age. Neither holds a secret.
#ifndef LATTE_CLIENT_PLUGIN_ENCODING_H_
#define LATTE_CLIENT_PLUGIN_ENCODING_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/hash.h"

namespace latte::plugin {

struct AgeRecipient {
  Digest realm;
  // "department/user".
  std::string name;
};

// "age1latte1...".
std::string EncodeRecipient(const AgeRecipient& recipient);
absl::StatusOr<AgeRecipient> DecodeRecipient(std::string_view text);

// "AGE-PLUGIN-LATTE-1...", which holds a profile's absolute path. The identity that `age -j latte`
// sends decodes to an empty path: the environment's profile.
std::string EncodeIdentity(std::string_view profile);
absl::StatusOr<std::string> DecodeIdentity(std::string_view text);

}  // namespace latte::plugin

#endif  // LATTE_CLIENT_PLUGIN_ENCODING_H_
