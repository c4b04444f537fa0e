#include "server/backup/restore.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"
#include "server/manager/grants.h"

namespace latte::backup {
namespace {

absl::Status CheckManager(const Manifest& manifest, const std::string& manager) {
  if (manifest.manager == manager) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the backup is of ", Printable(DescribeManager(manifest.manager)),
                   ", and the configuration is for ", DescribeManager(manager)));
}

absl::StatusOr<Summary> Load(EnvelopeReader& file, const custody::SealingKey& key,
                             const std::string& manager, store::Transaction& transaction) {
  Loader loader(transaction);
  ABSL_ASSIGN_OR_RETURN(Summary summary, ReadBackup(file, key, [&](const Item& item) {
                          const auto* manifest = std::get_if<Manifest>(&item);
                          return manifest ? CheckManager(*manifest, manager) : loader.Add(item);
                        }));
  ABSL_RETURN_IF_ERROR(loader.Flush());
  return summary;
}

absl::StatusOr<LaterChanges> BringUpToDate(const Realm& realm, const custody::SealingKey& key,
                                           const RestoreOptions& options,
                                           store::Transaction& transaction) {
  LaterChanges changes;
  if (options.old_store == nullptr) {
    ABSL_RETURN_IF_ERROR(WithdrawAllGrants(transaction));
  } else {
    // No snapshot: after reading a damaged page, one can go no further.
    ABSL_ASSIGN_OR_RETURN(changes, CarryLaterChanges(*options.old_store, realm, key, transaction));
  }
  if (!options.realm) return changes;
  ABSL_RETURN_IF_ERROR(CarryRealm(*options.realm, realm, transaction));
  if (options.realm->FindManager(options.manager) == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("the realm file given does not list department ", options.manager));
  }
  return changes;
}

}  // namespace

absl::Status CheckEmpty(store::Reader& reader) {
  ABSL_ASSIGN_OR_RETURN(std::vector<store::Kind> kinds, store::StoredKinds(reader));
  std::erase(kinds, store::Kind::kCustody);
  if (kinds.empty()) return absl::OkStatus();
  return absl::AlreadyExistsError(
      "the store is in use, and restore never overwrites one; configure a new, empty store");
}

absl::StatusOr<Restored> Restore(EnvelopeReader& file, const custody::SealingKey& key,
                                 const RestoreOptions& options, store::Store& target) {
  std::optional<Restored> restored;
  ABSL_RETURN_IF_ERROR(target.Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_RETURN_IF_ERROR(CheckEmpty(transaction));
    ABSL_ASSIGN_OR_RETURN(Summary summary, Load(file, key, options.manager, transaction));
    ABSL_ASSIGN_OR_RETURN(LaterChanges later,
                          BringUpToDate(summary.realm, key, options, transaction));
    restored.emplace(std::move(summary), std::move(later));
    return absl::OkStatus();
  }));
  return *std::move(restored);
}

}  // namespace latte::backup
