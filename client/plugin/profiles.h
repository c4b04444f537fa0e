// Which profile the plugin uses.
#ifndef LATTE_CLIENT_PLUGIN_PROFILES_H_
#define LATTE_CLIENT_PLUGIN_PROFILES_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/sdk/profile.h"

namespace latte::plugin {

// The environment's. InvalidArgument for a relative path: age runs plugins in a folder of its own
// choice, such as /tmp, where anyone could have put a profile.
absl::StatusOr<ProfilePaths> DefaultProfile();

absl::StatusOr<std::shared_ptr<Profile>> OpenIdentity(std::string_view identity);

}  // namespace latte::plugin

#endif  // LATTE_CLIENT_PLUGIN_PROFILES_H_
