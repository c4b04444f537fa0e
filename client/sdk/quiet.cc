#include "client/sdk/quiet.h"

#include <cstdlib>

#include "absl/log/globals.h"

namespace latte {

void QuietLibraries() {
  if (std::getenv("GRPC_VERBOSITY") == nullptr)
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
}

}  // namespace latte
