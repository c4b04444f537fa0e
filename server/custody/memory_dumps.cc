#include "server/custody/memory_dumps.h"

#include <sys/prctl.h>
#include <sys/resource.h>

#include <cerrno>

namespace latte::custody {

absl::Status ForbidMemoryDumps() {
  // The limit alone does not stop a core_pattern that pipes to a program.
  const rlimit none{0, 0};
  if (setrlimit(RLIMIT_CORE, &none) != 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0) {
    return absl::ErrnoToStatus(errno, "cannot turn off core dumps");
  }
  return absl::OkStatus();
}

}  // namespace latte::custody
