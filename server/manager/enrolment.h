// A department's side of delegation, the same over gRPC and by file.
#ifndef LATTE_SERVER_MANAGER_ENROLMENT_H_
#define LATTE_SERVER_MANAGER_ENROLMENT_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "server/delegation/envelope.h"
#include "server/manager/manager.h"

namespace latte {

// The request for the current generation's basis. It is kept in the store until it is answered,
// so every retry and every replica sends the same one. AlreadyExists if the basis is there.
absl::StatusOr<DelegationRequest> PendingRequest(Manager& department);

// Opens, verifies, stores and loads the basis, and returns its generation. Accepting the same
// answer twice does no harm.
absl::StatusOr<uint64_t> AcceptDelegation(Manager& department, std::string_view response_file);

}  // namespace latte

#endif  // LATTE_SERVER_MANAGER_ENROLMENT_H_
