// Unwraps file keys with the profiles that identities name.
#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/plugin/profiles.h"
#include "client/plugin/state_machines.h"
#include "client/sdk/latte_stanza.h"
#include "client/sdk/unwrap.h"

namespace latte::plugin {
namespace {

using Profiles = std::vector<std::shared_ptr<Profile>>;

struct Request {
  std::vector<std::string> identities;
  // By the file's index.
  std::map<uint32_t, std::vector<age::Stanza>> files;
};

// Commands that it does not know are ignored, as the protocol demands.
absl::StatusOr<Request> ReadRequest(Conversation& age) {
  ABSL_ASSIGN_OR_RETURN(std::vector<age::Stanza> commands, age.Listen());
  Request request;
  for (age::Stanza& command : commands) {
    if (command.type() == "add-identity") request.identities.push_back(command.arguments.back());
    if (command.type() != "recipient-stanza") continue;
    uint32_t file = 0;
    if (command.arguments.size() < 3 || !absl::SimpleAtoi(command.arguments[1], &file)) {
      return absl::InvalidArgumentError("age sent a recipient-stanza without a file or a type");
    }
    command.arguments.erase(command.arguments.begin(), command.arguments.begin() + 2);
    request.files[file].push_back(std::move(command));
  }
  return request;
}

absl::Status Unwrap(Conversation& age, const Profiles& profiles, const std::string& file,
                    const std::vector<age::Stanza>& stanzas) {
  std::optional<size_t> first_of_ours;
  for (size_t i = 0; i < stanzas.size(); ++i) {
    const absl::StatusOr<std::optional<LatteStanza>> parsed = ParseStanza(stanzas[i]);
    if (!parsed.ok()) return age.SendError({"stanza", file, absl::StrCat(i)}, parsed.status());
    if (*parsed && !first_of_ours) first_of_ours = i;
  }
  if (!first_of_ours || profiles.empty()) return absl::OkStatus();

  absl::Status failure;
  for (const std::shared_ptr<Profile>& profile : profiles) {
    const absl::StatusOr<age::FileKey> key = FindFileKey(*profile, stanzas, {});
    if (key.ok()) return age.Send({{"file-key", file}, {key->begin(), key->end()}});
    if (failure.ok() || absl::IsPermissionDenied(failure)) failure = key.status();
  }
  if (absl::IsDataLoss(failure)) {
    return age.SendError({"stanza", file, absl::StrCat(*first_of_ours)}, failure);
  }
  // An error would stop age from trying the user's other identities.
  return age.Tell(failure.message());
}

}  // namespace

absl::Status RunIdentityV1(Conversation& age) {
  ABSL_ASSIGN_OR_RETURN(const Request request, ReadRequest(age));
  Profiles profiles;
  for (size_t i = 0; i < request.identities.size(); ++i) {
    absl::StatusOr<std::shared_ptr<Profile>> profile = OpenIdentity(request.identities[i]);
    if (profile.ok()) {
      profiles.push_back(*std::move(profile));
    } else {
      ABSL_RETURN_IF_ERROR(age.SendError({"identity", absl::StrCat(i)}, profile.status()));
    }
  }
  // After one bad identity, the others may not be used.
  if (profiles.size() < request.identities.size()) return age.Done();
  for (const auto& [file, stanzas] : request.files) {
    ABSL_RETURN_IF_ERROR(Unwrap(age, profiles, absl::StrCat(file), stanzas));
  }
  return age.Done();
}

}  // namespace latte::plugin
