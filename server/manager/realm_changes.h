// Making, changing and installing realm files. Only the root signs them.
#ifndef LATTE_SERVER_MANAGER_REALM_CHANGES_H_
#define LATTE_SERVER_MANAGER_REALM_CHANGES_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/realm/realm.h"
#include "proto/admin_service.pb.h"
#include "server/manager/manager.h"

namespace latte {

inline constexpr uint32_t kMaxValidDays = 3660;

// FailedPrecondition at a department.
absl::Status RequireRoot(const Manager& manager);
// AlreadyExists if the store holds a realm.
absl::Status RequireNoRealm(store::Reader& reader);
// RequireRoot, then FindDepartment in the store's realm file.
absl::StatusOr<ManagerEntry> StoredDepartment(const Manager& root, store::Reader& reader,
                                              std::string_view typed);
// `department` is in `contents`.
ManagerEntry& EntryOf(RealmContents& contents, std::string_view department);

// A first realm file with its secrets, not yet stored.
struct NewRealm {
  Realm realm;
  SecretBytes basis;
  SecretBytes signing_key;
  SecretBytes audit_key;
};

absl::StatusOr<NewRealm> GenerateRealm(const v1::KeyGenRequest& request, Monitor& monitor);
// Stores all of it or nothing, and never over another realm.
absl::Status StoreNewRealm(Manager& root, const NewRealm& fresh);

// Signs and stores the next realm file. `edit` finds the new serial and dates already set.
absl::StatusOr<Realm> PublishRealm(Manager& root, store::Transaction& transaction,
                                   absl::FunctionRef<absl::Status(RealmContents&)> edit);

// Stores and loads a realm file from outside; see Manager::AddRealm.
absl::Status InstallRealm(Manager& manager, const Realm& realm);
// The same, for sources that may lag: an older file of this realm is ignored.
absl::Status OfferRealm(Manager& manager, const Realm& realm, std::string_view source);
// Offers Config::realm_file, which a department cannot do without until it has a realm.
absl::Status OfferConfiguredRealm(Manager& manager);

// See admin_service.proto.
namespace admin {
absl::Status KeyGen(Manager&, const v1::KeyGenRequest&, v1::RealmUpdate&, audit::Event&);
absl::Status SetManager(Manager&, const v1::SetManagerRequest&, v1::RealmUpdate&, audit::Event&);
absl::Status RenewRealm(Manager&, const v1::RenewRealmRequest&, v1::RealmUpdate&, audit::Event&);
absl::Status InstallRealm(Manager&, const v1::InstallRealmRequest&, v1::RealmUpdate&,
                          audit::Event&);
}  // namespace admin

}  // namespace latte

#endif  // LATTE_SERVER_MANAGER_REALM_CHANGES_H_
