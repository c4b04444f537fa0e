#include "server/rpc/recorder.h"

#include <iterator>
#include <utility>

namespace latte {

void Recorder::Record(std::vector<audit::Event> events, Done done) {
  const std::lock_guard lock(mutex_);
  std::ranges::move(events, std::back_inserter(events_));
  waiters_.push_back(std::move(done));
  if (waiters_.size() == 1) thread_.Submit([this] { Commit(); });
}

size_t Recorder::waiting() const {
  const std::lock_guard lock(mutex_);
  return waiters_.size();
}

void Recorder::Commit() {
  std::unique_lock lock(mutex_);
  const std::vector<audit::Event> events = std::exchange(events_, {});
  const std::vector<Done> waiters = std::exchange(waiters_, {});
  lock.unlock();
  const absl::Status recorded = manager_.Record(events);
  for (const Done& done : waiters) done(recorded);
}

}  // namespace latte
