// Brings a restored backup up to date from what is left of the store that it was made from.
#ifndef LATTE_SERVER_BACKUP_LATER_CHANGES_H_
#define LATTE_SERVER_BACKUP_LATER_CHANGES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/realm/realm.h"
#include "server/custody/sealing_key.h"
#include "server/store/entries.h"

namespace latte::backup {

struct LaterChanges {
  // Revocations and reinstatements.
  int64_t revocations = 0;
  int64_t audit_records = 0;
  // What could not be carried over, for the operator.
  std::vector<std::string> warnings;
};

// Fails unless every revocation, bar and realm file of `old` can be read. Damage to its audit log
// or its secrets is only a warning, since that may be why it is being replaced.
absl::StatusOr<LaterChanges> CarryLaterChanges(store::Reader& old, const Realm& realm,
                                               const custody::SealingKey& key,
                                               store::Transaction& restored);

// Adds `newer` unless `restored` has it or a later one. InvalidArgument if it is not of `realm`.
absl::Status CarryRealm(const Realm& newer, const Realm& realm, store::Transaction& restored);

}  // namespace latte::backup

#endif  // LATTE_SERVER_BACKUP_LATER_CHANGES_H_
