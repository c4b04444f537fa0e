// From a name as someone typed it to one of the realm's key managers, or to a user of one.
#ifndef LATTE_CORE_REALM_RESOLVE_H_
#define LATTE_CORE_REALM_RESOLVE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/realm/names.h"
#include "core/realm/realm.h"

namespace latte {

// InvalidArgument, with the choices, unless the realm has that department.
absl::StatusOr<ManagerEntry> FindDepartment(const Realm& realm, std::string_view typed);

// Reads "department/user", "/user", or a bare address whose domain only one manager has. Every
// error is InvalidArgument and lists the choices. For requests that the manager itself will judge.
absl::StatusOr<Recipient> RouteRecipient(const Realm& realm, std::string_view typed);

// Also refuses a user outside the manager's mail domains, who could never get a key. For senders.
absl::StatusOr<Recipient> ResolveRecipient(const Realm& realm, std::string_view typed);

}  // namespace latte

#endif  // LATTE_CORE_REALM_RESOLVE_H_
