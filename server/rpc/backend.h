// What the gRPC services of one server share.
#ifndef LATTE_SERVER_RPC_BACKEND_H_
#define LATTE_SERVER_RPC_BACKEND_H_

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "server/manager/manager.h"
#include "server/metrics/outcome.h"
#include "server/pki/trust.h"
#include "server/policy/rate_limiter.h"
#include "server/rpc/recorder.h"
#include "server/rpc/unread_replies.h"
#include "server/rpc/work_pool.h"

namespace latte {

struct Backend {
  static constexpr size_t kDelegateQueue = 8;
  static constexpr size_t kUnreadReplies = 1024;

  Backend(Manager& manager, Trust& trust)
      : manager(manager),
        trust(trust),
        // One commit may release the replies of a whole queue.
        unread(std::max(kUnreadReplies, 4 * limits().extract_queue)),
        recorder(manager),
        extract_pool({limits().extract_threads, limits().extract_queue}),
        delegate_pool({.threads = 1, .queue = kDelegateQueue, .background = true}) {}

  const Limits& limits() const { return manager.config().limits; }

  // ResourceExhausted, at once, if the pool or the audit log is behind. Shed requests are counted
  // but not recorded, which would be more of the work that is being shed.
  absl::Status Accept(WorkPool& pool, WorkPool::Task task) const {
    if (recorder.waiting() <= limits().extract_threads + limits().extract_queue &&
        pool.TrySubmit(std::move(task))) {
      return absl::OkStatus();
    }
    return absl::ResourceExhaustedError("the server is overloaded; try again shortly");
  }

  void Count(std::string_view rpc, const absl::Status& status) const {
    manager.monitor().CountRequest(rpc, OutcomeOf(status));
  }

  Manager& manager;
  Trust& trust;
  RateLimiter rate_limiter;
  UnreadReplies unread;
  Recorder recorder;
  WorkPool extract_pool;
  WorkPool delegate_pool;
};

}  // namespace latte

#endif  // LATTE_SERVER_RPC_BACKEND_H_
