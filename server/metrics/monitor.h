// What a key manager tells whoever watches it. Nothing here carries a user's name.
#ifndef LATTE_SERVER_METRICS_MONITOR_H_
#define LATTE_SERVER_METRICS_MONITOR_H_

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "core/schemes/latte/issuer.h"

namespace latte {

// The server's state at one moment.
struct ServerState {
  // Empty for the root.
  std::string department;
  bool sealed = true;
  // Why it cannot issue keys (sealed, no basis, store failing, draining); empty when ready.
  std::string not_ready;

  // These are empty until there is a realm.
  std::string realm_name;
  std::string realm_fingerprint;
  std::string parameter_set;
  uint64_t realm_serial = 0;
  std::vector<std::string> departments;
  std::optional<absl::Time> realm_expiry;

  absl::Time certificate_expiry;
  // The earliest of each kind.
  absl::Time ca_expiry;
  std::optional<absl::Time> crl_expiry;

  size_t extract_queue_depth = 0;
  size_t delegate_queue_depth = 0;
  // At a department: how long the root took to compute its newest basis.
  std::optional<std::chrono::nanoseconds> last_delegation;
};

// Thread-safe. This base class ignores everything, which suits commands that serve nobody.
class Monitor {
 public:
  using Duration = std::chrono::nanoseconds;

  virtual ~Monitor() = default;

  // `rpc` is a method's name, and `outcome` one of kOutcomes. A batch counts each of its keys.
  virtual void CountRequest(std::string_view /*rpc*/, std::string_view /*outcome*/) {}
  // An issued key, from its request's arrival until its audit record was durable.
  virtual void ObserveExtract(Duration /*whole*/) {}
  // A computed delegation, likewise. `department` is from the realm file.
  virtual void ObserveDelegate(std::string_view /*department*/, Duration /*whole*/,
                               Duration /*queue_wait*/, const DelegationCost& /*cost*/) {}
  virtual void ObserveKeyGen(Duration /*whole*/) {}
  // See store::Observer and audit::Observer.
  virtual void ObserveStore(std::string_view /*operation*/, Duration, bool /*failed*/) {}
  virtual void ObserveAudit(size_t /*records*/, Duration, bool /*failed*/) {}
  // After each attempt, for each thing that is reloaded: "tls", "crl", "policy", "store", and at a
  // department "realm_file" and "root". While it fails, the last good state stays in use.
  virtual void ReportReload(std::string_view /*what*/, bool /*failing*/) {}
  // At start-up, once a second, and at once when readiness changes.
  virtual void ReportState(const ServerState& /*state*/) {}
};

}  // namespace latte

#endif  // LATTE_SERVER_METRICS_MONITOR_H_
