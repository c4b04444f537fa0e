#include "client/sdk/profile.h"

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"

namespace latte {

absl::StatusOr<std::shared_ptr<Profile>> Profile::Create(ClientOptions options) {
  if (options.timeout.count() <= 0 || options.timeout > std::chrono::hours(24)) {
    return absl::InvalidArgumentError("the timeout must be above zero and at most a day");
  }
  ABSL_ASSIGN_OR_RETURN(ProfilePaths paths, FindProfile(options.profile));
  return std::make_shared<Profile>(std::move(paths), std::move(options));
}

absl::StatusOr<std::shared_ptr<Profile>> Profile::Open(ClientOptions options) {
  ABSL_ASSIGN_OR_RETURN(std::shared_ptr<Profile> profile, Create(std::move(options)));
  ABSL_RETURN_IF_ERROR(profile->realms.Current().status());
  return profile;
}

Profile::Profile(ProfilePaths its_paths, ClientOptions its_options)
    : paths(std::move(its_paths)),
      options(std::move(its_options)),
      realms(paths),
      keys(paths.directory),
      connections({paths.ca(), paths.certificate(), paths.private_key()},
                  [this](std::string_view message) { Warn(message); }) {}

void Profile::Warn(std::string_view message) const {
  if (options.warn) options.warn(message);
}

absl::StatusOr<std::vector<std::string>> Profile::MailAddresses() {
  ABSL_ASSIGN_OR_RETURN(const Certificate certificate, connections.certificate());
  std::vector<std::string> addresses;
  for (const std::string& san : certificate.mail_sans) {
    // A SAN is never trimmed, so one with white space names nobody.
    std::string address = absl::AsciiStrToLower(san);
    if (IsCanonicalName(address)) addresses.push_back(std::move(address));
  }
  return addresses;
}

}  // namespace latte
