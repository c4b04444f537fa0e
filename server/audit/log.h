// Writes one replica's hash chain of audit records.
#ifndef LATTE_SERVER_AUDIT_LOG_H_
#define LATTE_SERVER_AUDIT_LOG_H_

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/base/hash.h"
#include "core/schemes/signature/signer.h"
#include "server/audit/event.h"
#include "server/audit/refusals.h"
#include "server/store/ledger.h"

namespace latte::audit {

struct Config {
  // This replica's chain; by default the host's name. Processes may share one, at some cost.
  std::string chain = {};
  // How errors name the manager, such as "department eng".
  std::string manager = {};
  // How long a record may stay unsigned.
  std::chrono::milliseconds checkpoint_interval = std::chrono::seconds(60);
  // How long Append waits for the store.
  std::chrono::milliseconds timeout = std::chrono::seconds(5);
};

// Told of each Append: its records, how long it waited, and whether it failed.
using Observer = std::function<void(size_t records, std::chrono::nanoseconds, bool failed)>;

// A manager's audit key. A realm file in the store must list its public half for `manager`.
struct CheckpointKey {
  Digest realm;
  // The department's name; empty for the root.
  std::string manager;
  Signer signer;
};

// Writes the line in the server's log for an event that has been recorded.
void LogEvent(const Event& event);

// Thread-safe. Callers that wait at the same time share one commit. `ledger` must outlive it.
class Log {
 public:
  using Done = std::function<void(const absl::Status&)>;

  Log(store::Ledger& ledger, Config config, Observer observer = nullptr);
  // Signs what is unsigned.
  ~Log();

  // OK means that the events are durable; otherwise it is Unavailable and no key may leave. It
  // blocks without using the processor. While the vault is sealed, it takes any event but that of
  // a key or basis leaving, and marks it as written without the key.
  absl::Status Append(const Event& event);
  absl::Status Append(const std::vector<Event>& events);

  // Append, and then a line for each event in the server's log. An error names the manager. A
  // caller's repeated refusals are only counted, until Maintain or the destructor records them.
  absl::Status Record(std::vector<Event> events);
  // The same without waiting. `done` runs at once or on the log's own thread, so it must be brief,
  // and must not wait for the log. It must have run before the log ends.
  void Record(std::vector<Event> events, Done done);

  // For a server to call several times a second, from one thread. It records counts that are due,
  // and finds out whether records can be written: after a failure by writing one, and when idle by
  // a trial that leaves nothing behind.
  void Maintain();
  // Why the last attempt to write failed.
  absl::Status failure() const;
  // The same, but OK unless that attempt also kept its caller waiting.
  absl::Status stall() const;

  // Checkpoints are signed while a key is set. Taking it away first signs what is unsigned.
  void SetKey(std::optional<CheckpointKey> key);

 private:
  class Writer;

  void Write(std::span<const Event> events, Done done);
  void WriteAndLog(std::vector<Event> events, Done done);
  void WriteUnwritten();

  const std::string manager_;
  const Observer observer_;
  Refusals refusals_;
  // Counts that Maintain has yet to get into the store.
  std::vector<Event> unwritten_;

  mutable std::mutex mutex_;
  absl::Status failure_;
  bool stalled_ = false;
  std::chrono::steady_clock::time_point last_attempt_;

  // Last, since its threads use the rest.
  std::unique_ptr<Writer> writer_;
};

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_LOG_H_
