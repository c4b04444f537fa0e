// Writes one replica's hash chain of audit records.
#ifndef LATTE_SERVER_AUDIT_LOG_H_
#define LATTE_SERVER_AUDIT_LOG_H_

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/base/hash.h"
#include "core/schemes/signature/signer.h"
#include "server/audit/event.h"
#include "server/store/store.h"

namespace latte::audit {

struct Config {
  // This replica's chain; by default the host's name. Processes may share one, at some cost.
  std::string chain = {};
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

// Thread-safe. Callers that wait at the same time share one commit. `store` must outlive it.
class Log {
 public:
  Log(store::Store& store, Config config, Observer observer = nullptr);
  // Signs what is unsigned.
  ~Log();

  // OK means that the events are durable; otherwise it is Unavailable and no key may leave. It
  // blocks without using the processor, and works while the vault is sealed.
  absl::Status Append(const Event& event);
  absl::Status Append(const std::vector<Event>& events);

  // Checkpoints are signed while a key is set. Taking it away first signs what is unsigned.
  void SetKey(std::optional<CheckpointKey> key);

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_LOG_H_
