#ifndef LATTE_SERVER_SANDBOX_SANDBOX_H_
#define LATTE_SERVER_SANDBOX_SANDBOX_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "proto/admin_service.pb.h"

namespace latte {

// Makes a throwaway realm in `directory`, starts its servers, writes ready.json once all are
// ready, and runs until SIGTERM or SIGINT. Call it before any thread starts.
absl::Status RunSandbox(const std::string& directory, const std::vector<std::string>& users,
                        const v1::KeyGenRequest& realm);

}  // namespace latte

#endif  // LATTE_SERVER_SANDBOX_SANDBOX_H_
