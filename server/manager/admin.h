// Runs the requests of admin_service.proto, whether they came by gRPC or from a local command.
#ifndef LATTE_SERVER_MANAGER_ADMIN_H_
#define LATTE_SERVER_MANAGER_ADMIN_H_

#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/manager/caller.h"
#include "server/manager/manager.h"

namespace latte {

// "Revoke" for a RevokeRequest.
std::string MethodName(const google::protobuf::Message& request);
// Whether the request fails while the vault is sealed.
bool NeedsUnsealing(const google::protobuf::Message& request);

// Acts and records. `response` is of the method's type, and `event` names the caller, who has
// been authorised.
absl::Status RunAdmin(Manager& manager, const google::protobuf::Message& request,
                      google::protobuf::Message& response, audit::Event event);

// The same for an operator who calls; anyone else's refusal is recorded.
absl::Status RunAdminForPeer(Manager& manager, const Peer& peer, const std::string& request_id,
                             const google::protobuf::Message& request,
                             google::protobuf::Message& response);

}  // namespace latte

#endif  // LATTE_SERVER_MANAGER_ADMIN_H_
