#ifndef LATTE_CLIENT_SDK_PROFILE_H_
#define LATTE_CLIENT_SDK_PROFILE_H_

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/sdk/connections.h"
#include "client/sdk/failover.h"
#include "client/sdk/key_cache.h"
#include "client/sdk/realm_store.h"
#include "latte/client.h"

namespace latte {

// Everything that a client holds. Thread-safe.
struct Profile {
  // The folder need not exist.
  static absl::StatusOr<std::shared_ptr<Profile>> Create(ClientOptions options);
  // It has a realm file; the certificate may still be missing.
  static absl::StatusOr<std::shared_ptr<Profile>> Open(ClientOptions options);
  Profile(ProfilePaths its_paths, ClientOptions its_options);

  // Only for a profile from Open.
  Realm realm() { return *realms.Current(); }
  Deadline NewDeadline() const { return std::chrono::steady_clock::now() + options.timeout; }
  void Warn(std::string_view message) const;

  // The canonical forms of the certificate's mail SANs.
  absl::StatusOr<std::vector<std::string>> MailAddresses();

  // Runs `rpc(Endpoint)`, which returns a StatusOr, against the manager's replicas.
  template <typename Rpc>
  auto Ask(const ManagerEntry& manager, Deadline deadline, Rpc rpc,
           int rounds = Failover::kDefaultRounds) {
    decltype(rpc(Endpoint())) reply;
    const auto attempt = [&](const std::string& address, Deadline attempt_deadline) {
      reply = rpc(Endpoint{address, manager.san, attempt_deadline});
      return reply.status();
    };
    const absl::Status status = failover.Call(manager, deadline, attempt, rounds);
    if (!status.ok()) reply = status;
    return reply;
  }

  const ProfilePaths paths;
  const ClientOptions options;
  RealmStore realms;
  KeyCache keys;
  Connections connections;
  Failover failover;
  // When a key fetch should next look for a newer realm file.
  std::atomic<Deadline> next_realm_check{};
};

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_PROFILE_H_
