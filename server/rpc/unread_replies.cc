#include "server/rpc/unread_replies.h"

#include <grpcpp/server_context.h>

namespace latte {

UnreadReplies::Ticket UnreadReplies::Add(grpc::ServerContextBase& context) {
  const std::lock_guard lock(mutex_);
  if (replies_.size() == limit_) CancelOldest();
  replies_.emplace(++last_, Reply{&context, Clock::now()});
  return last_;
}

void UnreadReplies::Remove(Ticket ticket) {
  const std::lock_guard lock(mutex_);
  replies_.erase(ticket);
}

void UnreadReplies::CancelOlderThan(Clock::duration age) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point cutoff = Clock::now() - age;
  while (!replies_.empty() && replies_.begin()->second.since < cutoff) CancelOldest();
}

// gRPC never runs a reactor's callbacks inside TryCancel, so the lock keeps the call alive.
void UnreadReplies::CancelOldest() {
  replies_.extract(replies_.begin()).mapped().context->TryCancel();
}

}  // namespace latte
