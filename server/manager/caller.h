// Who is calling, and whether this manager still accepts them.
#ifndef LATTE_SERVER_MANAGER_CALLER_H_
#define LATTE_SERVER_MANAGER_CALLER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/audit/event.h"
#include "server/manager/manager.h"
#include "server/pki/trust.h"

namespace latte {

// The other end of a call, as the transport saw it.
struct Peer {
  CheckedCertificate checked;
  std::string address;

  const Certificate& certificate() const { return *checked.certificate; }
};

struct Caller {
  // The usable SANs that are not revoked.
  std::vector<std::string> sans;
  // Whether the certificate has a SAN that the realm file gives to a department.
  bool is_department = false;
};

// Reads the store, so that a revocation holds from the next call on every replica.
// Unauthenticated for a bad or barred certificate, and PermissionDenied for a revoked person.
absl::StatusOr<Caller> Admit(Manager& manager, const Peer& peer);

// Whether `address` may act here with a certificate that dates from `issued`.
absl::Status CheckNotRevoked(Manager& manager, const std::string& address, absl::Time issued);

// Unique across replicas and restarts.
std::string NewRequestId();
// An event with the request and its caller filled in.
audit::Event BeginEvent(std::string_view rpc, std::string request_id, const Peer& peer);
// Sets the outcome, and for an error the detail.
void Conclude(audit::Event& event, const absl::Status& status);

// A failing store is this replica's trouble whatever the cause: the caller should try another.
template <typename T>
absl::StatusOr<T> FromStore(absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return absl::UnavailableError(result.status().message());
}

}  // namespace latte

#endif  // LATTE_SERVER_MANAGER_CALLER_H_
