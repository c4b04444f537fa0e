#ifndef LATTE_CLIENT_SDK_BOOTSTRAP_H_
#define LATTE_CLIENT_SDK_BOOTSTRAP_H_

#include "absl/status/status.h"
#include "latte/client.h"

namespace latte {

// See Client::Bootstrap. It writes nothing unless the server has the expected realm.
absl::Status BootstrapProfile(const BootstrapOptions& bootstrap, const ClientOptions& options);

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_BOOTSTRAP_H_
