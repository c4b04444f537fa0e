#include "client/plugin/encoding.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/plugin/bech32.h"

namespace latte::plugin {
namespace {

constexpr std::string_view kRecipientPrefix = "age1latte";
constexpr std::string_view kIdentityPrefix = "age-plugin-latte-";
constexpr std::string_view kFormatVersion = "\x01";

absl::Status Malformed(std::string_view what) {
  return absl::InvalidArgumentError(
      absl::StrCat("this is not a Latte ", what, "; make one with `latte ", what, "`"));
}

// The data after its version.
absl::StatusOr<std::string> Decode(std::string_view prefix, std::string_view text,
                                   std::string_view what) {
  const std::optional<std::string> data = DecodeBech32(prefix, text);
  if (!data) return Malformed(what);
  if (data->empty()) return "";
  if (!data->starts_with(kFormatVersion)) {
    return absl::FailedPreconditionError(
        absl::StrCat("this ", what, " is from a newer release; upgrade Latte"));
  }
  return data->substr(kFormatVersion.size());
}

}  // namespace

std::string EncodeRecipient(const AgeRecipient& recipient) {
  return EncodeBech32(kRecipientPrefix,
                      absl::StrCat(kFormatVersion, AsText(recipient.realm), recipient.name));
}

absl::StatusOr<AgeRecipient> DecodeRecipient(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(const std::string data, Decode(kRecipientPrefix, text, "recipient"));
  AgeRecipient recipient;
  if (data.size() <= recipient.realm.size()) return Malformed("recipient");
  std::copy_n(data.begin(), recipient.realm.size(), recipient.realm.begin());
  recipient.name = data.substr(recipient.realm.size());
  return recipient;
}

std::string EncodeIdentity(std::string_view profile) {
  return absl::AsciiStrToUpper(
      EncodeBech32(kIdentityPrefix, absl::StrCat(kFormatVersion, profile)));
}

absl::StatusOr<std::string> DecodeIdentity(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(std::string profile, Decode(kIdentityPrefix, text, "identity"));
  const bool is_path = profile.starts_with('/') && profile.find('\0') == std::string::npos;
  if (!profile.empty() && !is_path) return Malformed("identity");
  return profile;
}

}  // namespace latte::plugin
