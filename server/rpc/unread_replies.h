#ifndef LATTE_SERVER_RPC_UNREAD_REPLIES_H_
#define LATTE_SERVER_RPC_UNREAD_REPLIES_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>

namespace grpc {
class ServerContextBase;
}

namespace latte {

// The replies that gRPC holds until their clients make room for them. It would do so without
// limit, and outside its memory quota. Thread-safe.
class UnreadReplies {
 public:
  using Clock = std::chrono::steady_clock;
  using Ticket = uint64_t;

  explicit UnreadReplies(size_t limit) : limit_(limit) {}

  // Past the limit it cancels the oldest, so a stalled client cannot keep others out.
  // Remove the ticket before `context` ends.
  Ticket Add(grpc::ServerContextBase& context);
  void Remove(Ticket ticket);
  void CancelOlderThan(Clock::duration age);

 private:
  struct Reply {
    grpc::ServerContextBase* context;
    Clock::time_point since;
  };

  void CancelOldest();

  const size_t limit_;
  std::mutex mutex_;
  Ticket last_ = 0;
  std::map<Ticket, Reply> replies_;
};

}  // namespace latte

#endif  // LATTE_SERVER_RPC_UNREAD_REPLIES_H_
