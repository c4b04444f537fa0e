// What users ask of a manager. The transport records each event before it replies.
#ifndef LATTE_SERVER_MANAGER_ISSUANCE_H_
#define LATTE_SERVER_MANAGER_ISSUANCE_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "proto/key_service.pb.h"
#include "server/manager/caller.h"
#include "server/manager/manager.h"
#include "server/policy/rate_limiter.h"

namespace latte {

// Reads "department/user", "/user" or a bare address. InvalidArgument for another manager's user.
absl::StatusOr<Recipient> OwnRecipient(const Manager& manager, std::string_view typed);

// Applies `policy`, then the revocation of the claimed name, which recovery may pass.
absl::StatusOr<Permit> Authorize(Manager& manager, const Policy& policy, const Realm& realm,
                                 std::span<const std::string> sans, const KeyClaim& claim);

absl::Status IssueKey(Manager& manager, RateLimiter& rate_limiter, const Peer& peer,
                      const v1::ExtractRequest& request, v1::ExtractResponse& response,
                      audit::Event& event);
void WipeKey(v1::ExtractResponse& response);

absl::Status DescribeCaller(Manager& manager, const Peer& peer, v1::WhoAmIResponse& response);
absl::Status ServeRealm(Manager& manager, const Peer& peer, v1::GetRealmResponse& response);

}  // namespace latte

#endif  // LATTE_SERVER_MANAGER_ISSUANCE_H_
