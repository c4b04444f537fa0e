// One key manager, root or department: its store, secrets, audit log, policy and loaded keys.
#ifndef LATTE_SERVER_MANAGER_MANAGER_H_
#define LATTE_SERVER_MANAGER_MANAGER_H_

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/realm/realm.h"
#include "core/schemes/latte/issuer.h"
#include "server/audit/log.h"
#include "server/config/config.h"
#include "server/custody/vault.h"
#include "server/metrics/monitor.h"
#include "server/policy/policy.h"
#include "server/store/store.h"

namespace latte {

// The name in the vault of the audit key that came with the basis of `generation`.
std::string AuditKeyName(uint64_t generation);
// The fact that holds a department's last delegation time, in decimal nanoseconds.
inline constexpr std::string_view kLastDelegationFact = "last-delegation";

// The outcome in the audit record that precedes a change.
inline constexpr std::string_view kBegun = "begun";

// The realm file with the highest serial. FailedPrecondition if there is none.
absl::StatusOr<Realm> StoredRealm(store::Reader& reader);

// What a manager has in memory at one moment. Immutable, so a call keeps the one it began with.
struct Keyring {
  std::optional<Realm> realm;
  // By generation, which is 0 at the root. Empty while sealed.
  std::map<uint64_t, Issuer> issuers;
  bool sealed = true;
  // The one that signs checkpoints, if this manager holds the key that the realm file lists.
  std::optional<audit::CheckpointKey> audit_key;
  std::optional<std::chrono::nanoseconds> last_delegation;
};

// Thread-safe. It starts sealed. Replicas learn of each other's changes by Refresh.
class Manager {
 public:
  // `monitor` must outlive it.
  static absl::StatusOr<std::unique_ptr<Manager>> Open(Config config, store::IfAbsent if_absent,
                                                       Monitor& monitor);

  const Config& config() const { return config_; }
  const std::string& department() const { return config_.department; }
  store::Store& store() { return *store_; }
  custody::Vault& vault() { return vault_; }
  Monitor& monitor() { return monitor_; }

  std::shared_ptr<const Keyring> keyring() const;
  // Loads the realm file and bases that have entered the store since the last time.
  absl::Status Refresh();
  // Unavailable, with the remedy, unless it can issue keys of its current generation.
  absl::Status CheckReady(const Keyring& keyring) const;

  std::shared_ptr<const Policy> policy() const;
  // After an error the earlier policy stays in force.
  absl::Status ReloadPolicy();

  // Makes the events durable, then logs them. Unavailable means that no key may leave.
  absl::Status Record(const std::vector<audit::Event>& events);

  // Stores `realm` unless it is the current one. InvalidArgument if it is older, is another
  // realm's or does not list this manager.
  absl::Status AddRealm(store::Transaction& transaction, const Realm& realm) const;

 private:
  Manager(Config config, std::unique_ptr<store::Store> store, Monitor& monitor);

  absl::Status CheckStoreIsOurs(store::Reader& reader) const;
  absl::Status OnUnsealed();
  void OnSealed();
  absl::Status Load(Keyring next);
  absl::Status LoadIssuers(Keyring& next);
  absl::Status LoadAuditKey(Keyring& next);
  void Publish(Keyring next);

  const Config config_;
  Monitor& monitor_;
  const std::unique_ptr<store::Store> store_;
  audit::Log log_;

  // Held while a new keyring is made, which takes a while.
  std::mutex load_mutex_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Keyring> keyring_ = std::make_shared<Keyring>();
  std::shared_ptr<const Policy> policy_;

  custody::Vault vault_;
};

}  // namespace latte

#endif  // LATTE_SERVER_MANAGER_MANAGER_H_
