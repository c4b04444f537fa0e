// The root's side of delegation: who may have a department's basis, and computing it.
#ifndef LATTE_SERVER_MANAGER_GRANTS_H_
#define LATTE_SERVER_MANAGER_GRANTS_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "proto/admin_service.pb.h"
#include "server/delegation/envelope.h"
#include "server/manager/caller.h"
#include "server/manager/manager.h"

namespace latte {

struct Delegation {
  std::string response_file;
  // Absent for a retry, which gets the stored answer.
  std::optional<DelegationCost> cost = {};
};

// For a department that calls. PermissionDenied without a grant that this request can use.
absl::StatusOr<Delegation> DelegateToPeer(Manager& root, const Peer& peer,
                                          std::string_view request_file, audit::Event& event);

// For an operator who has confirmed the request's fingerprint, which stands in for a grant.
absl::StatusOr<Delegation> DelegateByFile(Manager& root, const DelegationRequest& request,
                                          audit::Event& event);

// For a restored store, in which any grant may since have been used or replaced.
absl::Status WithdrawAllGrants(store::Transaction& transaction);

// See admin_service.proto.
namespace admin {
absl::Status GrantDelegation(Manager&, const v1::GrantDelegationRequest&,
                             v1::GrantDelegationResponse&, audit::Event&);
absl::Status RaiseGeneration(Manager&, const v1::RaiseGenerationRequest&,
                             v1::RaiseGenerationResponse&, audit::Event&);
}  // namespace admin

}  // namespace latte

#endif  // LATTE_SERVER_MANAGER_GRANTS_H_
