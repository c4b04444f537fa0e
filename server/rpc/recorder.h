#ifndef LATTE_SERVER_RPC_RECORDER_H_
#define LATTE_SERVER_RPC_RECORDER_H_

#include <functional>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "server/manager/manager.h"
#include "server/rpc/work_pool.h"

namespace latte {

// Waits for the audit log in place of the threads that compute. All that arrives during one
// commit goes into the next. Thread-safe.
class Recorder {
 public:
  // Given the result of Manager::Record, on the recorder's thread.
  using Done = std::function<void(const absl::Status&)>;

  explicit Recorder(Manager& manager) : manager_(manager) {}

  void Record(std::vector<audit::Event> events, Done done);
  // Calls of Record that wait for a commit to begin.
  size_t waiting() const;

 private:
  void Commit();

  Manager& manager_;
  mutable std::mutex mutex_;
  std::vector<audit::Event> events_;
  std::vector<Done> waiters_;
  WorkPool thread_{{.threads = 1, .queue = 1}};
};

}  // namespace latte

#endif  // LATTE_SERVER_RPC_RECORDER_H_
