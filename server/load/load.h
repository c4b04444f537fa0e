// A closed-loop load generator: each connection makes its next call when the last has ended.
#ifndef LATTE_SERVER_LOAD_LOAD_H_
#define LATTE_SERVER_LOAD_LOAD_H_

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/rpc/remote.h"

namespace latte {

// It ends at `keys` or `time_limit`, whichever comes first.
struct LoadPlan {
  std::string name;
  uint64_t keys = 0;
  std::chrono::seconds time_limit{};
  // 0 for single Extracts.
  uint64_t batch = 0;
  size_t concurrency = 0;
};

struct LoadResult {
  // Keys. Those refused with RESOURCE_EXHAUSTED are shed.
  uint64_t issued = 0;
  uint64_t shed = 0;
  uint64_t failed = 0;
  absl::Status first_failure;
  std::chrono::nanoseconds elapsed{};
  // Of the calls that succeeded, in ascending order.
  std::vector<std::chrono::nanoseconds> latencies;

  // By nearest rank; 0 if no call succeeded.
  std::chrono::nanoseconds Latency(int percent) const;
};

// Opens every connection first, so that handshakes are not measured. A connection stops at its
// first failure.
absl::StatusOr<LoadResult> GenerateLoad(const LoadPlan& plan, std::span<const Remote> connections);

}  // namespace latte

#endif  // LATTE_SERVER_LOAD_LOAD_H_
