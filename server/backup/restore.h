#ifndef LATTE_SERVER_BACKUP_RESTORE_H_
#define LATTE_SERVER_BACKUP_RESTORE_H_

#include <optional>
#include <string>

#include "server/backup/backup.h"
#include "server/backup/later_changes.h"

namespace latte::backup {

struct RestoreOptions {
  // The department that the backup must be of; empty for the root.
  std::string manager = {};
  // The store that the backup was made from. Without it, later revocations and bars are lost,
  // and so are all grants, since any of them may have been used or withdrawn.
  store::Store* old_store = nullptr;
  // A realm file that may be newer than the backup's.
  std::optional<Realm> realm = {};
};

struct Restored {
  Summary backup;
  LaterChanges later;
};

// AlreadyExists unless the store holds nothing, apart from a sealing key that guards nothing.
absl::Status CheckEmpty(store::Reader& reader);

// Fills an empty store in one transaction, which commits only once trial keys were issued.
absl::StatusOr<Restored> Restore(EnvelopeReader& file, const custody::SealingKey& key,
                                 const RestoreOptions& options, store::Store& target);

}  // namespace latte::backup

#endif  // LATTE_SERVER_BACKUP_RESTORE_H_
