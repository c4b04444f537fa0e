#ifndef LATTE_SERVER_CUSTODY_MEMORY_DUMPS_H_
#define LATTE_SERVER_CUSTODY_MEMORY_DUMPS_H_

#include "absl/status/status.h"

namespace latte::custody {

// Turns off core dumps, and tracing by other processes of the same user. Call it before any
// secret is in memory.
absl::Status ForbidMemoryDumps();

}  // namespace latte::custody

#endif  // LATTE_SERVER_CUSTODY_MEMORY_DUMPS_H_
