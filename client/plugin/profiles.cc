#include "client/plugin/profiles.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/plugin/encoding.h"
#include "core/realm/text.h"

namespace latte::plugin {

absl::StatusOr<ProfilePaths> DefaultProfile() {
  ABSL_ASSIGN_OR_RETURN(ProfilePaths paths, ProfilePaths::FromEnvironment());
  if (paths.directory.starts_with('/')) return paths;
  return absl::InvalidArgumentError(absl::StrCat(
      "age runs plugins in another folder, so set LATTE_HOME to an absolute path, not ",
      Quoted(paths.directory)));
}

absl::StatusOr<std::shared_ptr<Profile>> OpenIdentity(std::string_view identity) {
  ProfilePaths paths;
  ABSL_ASSIGN_OR_RETURN(paths.directory, DecodeIdentity(identity));
  if (paths.directory.empty()) {
    ABSL_ASSIGN_OR_RETURN(paths, DefaultProfile());
  }
  return Profile::Open({.profile = std::move(paths.directory)});
}

}  // namespace latte::plugin
