// Questions put to several key managers at once: who the caller is, and what the realm file is.
#ifndef LATTE_CLIENT_SDK_SURVEY_H_
#define LATTE_CLIENT_SDK_SURVEY_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/sdk/profile.h"

namespace latte {

// They point into a Realm, which must outlive them.
using Managers = std::vector<const ManagerEntry*>;

inline constexpr size_t kMaxManagersAsked = 16;

// The managers of the certificate's mail domains, or else all that have an address.
absl::StatusOr<Managers> OwnManagers(Profile& profile, const Realm& realm);

struct Callers {
  std::vector<CallerInfo> answers;
  // Why one of the managers gave none.
  absl::Status failure;
};

// Asks the first kMaxManagersAsked.
Callers AskWhoAmI(Profile& profile, const Managers& managers, Deadline deadline);

// The certificate holder's one name. It asks the managers only if the realm file leaves a doubt.
absl::StatusOr<Recipient> OwnName(Profile& profile, const Realm& realm, Deadline deadline);

// Installs the newest realm file that any manager has. See Client::RefreshRealm.
absl::Status RefreshRealm(Profile& profile, Deadline deadline);

// Every few minutes, looks for a newer realm file at a manager that has just answered.
void PickUpRealm(Profile& profile, const Realm& realm, const ManagerEntry& manager,
                 Deadline deadline);

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_SURVEY_H_
