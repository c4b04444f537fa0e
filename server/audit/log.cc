#include "server/audit/log.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <iterator>
#include <mutex>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/audit/chain.h"
#include "server/store/entries.h"
#include "server/telemetry/log.h"

namespace latte::audit {
namespace {

using Clock = std::chrono::steady_clock;

// A commit takes no further callers once it has this many records.
constexpr size_t kFullCommit = 4096;
constexpr std::chrono::seconds kTrialInterval{5};
constexpr std::chrono::seconds kStall{1};

// One caller's events, encoded on its own thread.
struct Request {
  Request(std::span<const Event> events, Log::Done its_done) : done(std::move(its_done)) {
    const absl::Time now = absl::Now();
    for (const Event& event : events) {
      bodies.push_back(EncodeEvent(event, now));
      needs_key |= NeedsKey(event);
      if (!event.issues_key) continue;
      keys.push_back({event.identity, event.generation.value_or(0), event.epoch.value_or(0)});
    }
  }

  std::vector<std::string> bodies;
  std::vector<store::IssuedKey> keys;
  bool needs_key = false;
  // Whoever takes it answers the caller: the writer, or else the watch on its time.
  Log::Done done;
  Clock::time_point deadline;
};

template <typename T>
void MoveAll(std::vector<T>& from, std::vector<T>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

absl::Status Await(absl::FunctionRef<void(Log::Done)> begin) {
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> awaited = outcome->get_future();
  begin([outcome](const absl::Status& status) { outcome->set_value(status); });
  return awaited.get();
}

}  // namespace

void LogEvent(const Event& event) {
  const bool routine =
      (event.outcome == kOk || event.outcome == kBegun) && event.recovery_reason.empty();
  latte::Log(routine ? Level::kInfo : Level::kWarning, "request",
             {{"request_id", event.request_id},
              {"rpc", event.rpc},
              {"outcome", event.outcome},
              {"caller", event.caller},
              {"identity", event.identity},
              {"detail", event.detail},
              {"recovery_reason", event.recovery_reason},
              {"count", event.count > 0 ? absl::StrCat(event.count) : ""}});
}

// Commits on one thread, while another answers those whom a store that hangs would keep waiting.
// Whoever arrives during one commit joins the next, so a lone caller is never held back.
class Log::Writer {
 public:
  Writer(store::Ledger& ledger, Config config)
      : config_(std::move(config)),
        store_(ledger.store()),
        chain_(ledger, config_.chain),
        thread_([this] { Run(); }),
        watch_([this] { WatchDeadlines(); }) {}

  ~Writer() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    work_.notify_one();
    stopped_.notify_one();
    thread_.join();
    watch_.join();
    Checkpoint();
  }

  // With no events, it only tries whether the store takes a write.
  void Submit(Request request) {
    {
      const std::scoped_lock lock(mutex_);
      request.deadline = Clock::now() + config_.timeout;
      queue_.push_back(std::move(request));
    }
    work_.notify_one();
  }

  void SetKey(std::optional<CheckpointKey> key) {
    if (!key) Checkpoint();
    const std::scoped_lock lock(mutex_);
    if (!key_) next_checkpoint_ = Clock::now();
    key_ = std::move(key);
    work_.notify_one();
  }

 private:
  // A later request has a later deadline, so nobody need wake this thread.
  void WatchDeadlines() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      // If its commit has begun it may still succeed, and record a key that never left.
      std::deque<Request>& oldest = committing_.empty() ? queue_ : committing_;
      const Clock::time_point now = Clock::now();
      const Clock::time_point due =
          oldest.empty() ? now + config_.timeout : oldest.front().deadline;
      if (oldest.empty() || now < due) {
        stopped_.wait_until(lock, due);
        continue;
      }
      const Done done = std::move(oldest.front().done);
      oldest.pop_front();
      lock.unlock();
      done(absl::UnavailableError(
          absl::StrCat("the store did not answer within ", config_.timeout.count(), " ms")));
      lock.lock();
    }
  }

  void Run() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      if (key_ && Clock::now() >= next_checkpoint_) {
        lock.unlock();
        Checkpoint();
        lock.lock();
        next_checkpoint_ = Clock::now() + config_.checkpoint_interval;
      }
      if (!queue_.empty()) {
        CommitGroup(lock);
      } else if (!stopping_) {
        work_.wait_until(lock, key_ ? next_checkpoint_ : Clock::now() + std::chrono::hours(1));
      }
    }
  }

  void CommitGroup(std::unique_lock<std::mutex>& lock) {
    std::vector<std::string> bodies;
    std::vector<store::IssuedKey> keys;
    bool needs_key = false;
    for (; !queue_.empty() && bodies.size() < kFullCommit; queue_.pop_front()) {
      Request& request = committing_.emplace_back(std::move(queue_.front()));
      needs_key |= request.needs_key;
      MoveAll(request.bodies, bodies);
      MoveAll(request.keys, keys);
    }
    lock.unlock();
    std::unique_lock chain_lock(chain_mutex_);
    const absl::Status status = bodies.empty() ? store_.Append(store::WriteNothing)
                                               : chain_.Append(bodies, keys, needs_key);
    chain_lock.unlock();
    lock.lock();
    const std::deque<Request> waiting = std::exchange(committing_, {});
    lock.unlock();
    for (const Request& request : waiting) request.done(status);
    lock.lock();
  }

  std::optional<CheckpointKey> Key() {
    const std::scoped_lock lock(mutex_);
    return key_;
  }

  void Checkpoint() {
    const std::optional<CheckpointKey> key = Key();
    if (!key) return;
    const std::scoped_lock lock(chain_mutex_);
    const absl::Status status = chain_.Checkpoint(*key);
    LOG_IF(WARNING, !status.ok()) << "cannot write an audit checkpoint: " << status.message();
  }

  const Config config_;
  store::Store& store_;

  std::mutex chain_mutex_;
  Chain chain_;

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable stopped_;
  std::deque<Request> queue_;
  std::deque<Request> committing_;
  std::optional<CheckpointKey> key_;
  Clock::time_point next_checkpoint_;
  bool stopping_ = false;

  std::thread thread_;
  std::thread watch_;
};

Log::Log(store::Ledger& ledger, Config config, Observer observer)
    : manager_(config.manager),
      observer_(std::move(observer)),
      writer_(std::make_unique<Writer>(ledger, std::move(config))) {}

Log::~Log() {
  std::ranges::move(refusals_.TakeAll(), std::back_inserter(unwritten_));
  if (stall().ok()) WriteUnwritten();
}

absl::Status Log::Append(const Event& event) { return Append(std::vector{event}); }

absl::Status Log::Append(const std::vector<Event>& events) {
  if (events.empty()) return absl::OkStatus();
  return Await([&](Done done) { Write(events, std::move(done)); });
}

absl::Status Log::Record(std::vector<Event> events) {
  return Await([&](Done done) { Record(std::move(events), std::move(done)); });
}

void Log::Record(std::vector<Event> events, Done done) {
  const Clock::time_point now = Clock::now();
  std::erase_if(events, [&](const Event& event) { return refusals_.Count(event, now); });
  WriteAndLog(std::move(events), std::move(done));
}

void Log::Maintain() {
  std::unique_lock lock(mutex_);
  const absl::Status earlier = failure_;
  const bool idle = Clock::now() - last_attempt_ >= kTrialInterval;
  lock.unlock();
  if (!earlier.ok()) {
    // A trial may find room where a record finds none.
    Append(LocalEvent("StoreRecovered", std::string(earlier.message()))).IgnoreError();
    return;
  }
  if (idle) Await([&](Done done) { Write({}, std::move(done)); }).IgnoreError();
  if (unwritten_.empty()) unwritten_ = refusals_.TakeDue(Clock::now());
  WriteUnwritten();
}

void Log::WriteUnwritten() {
  if (Await([&](Done done) { WriteAndLog(unwritten_, std::move(done)); }).ok()) unwritten_.clear();
}

absl::Status Log::failure() const {
  const std::scoped_lock lock(mutex_);
  if (failure_.ok()) return failure_;
  return absl::UnavailableError(
      absl::StrCat(manager_, " cannot record keys: it ", failure_.message()));
}

absl::Status Log::stall() const {
  std::unique_lock lock(mutex_);
  if (!stalled_) return absl::OkStatus();
  lock.unlock();
  return failure();
}

void Log::Write(std::span<const Event> events, Done done) {
  const auto conclude = [this, count = events.size(), start = Clock::now(),
                         done = std::move(done)](absl::Status status) {
    const Clock::time_point now = Clock::now();
    if (observer_ && count > 0) observer_(count, now - start, !status.ok());
    if (!status.ok()) {
      status =
          absl::UnavailableError(absl::StrCat("cannot write the audit log: ", status.message()));
    }
    std::unique_lock lock(mutex_);
    last_attempt_ = now;
    failure_ = status;
    stalled_ = !status.ok() && now - start >= kStall;
    lock.unlock();
    done(status);
  };
  writer_->Submit(Request(events, conclude));
}

void Log::WriteAndLog(std::vector<Event> events, Done done) {
  if (events.empty()) return done(absl::OkStatus());
  const auto kept = std::make_shared<const std::vector<Event>>(std::move(events));
  Write(*kept, [this, kept, done = std::move(done)](const absl::Status& written) {
    if (written.ok()) {
      std::ranges::for_each(*kept, LogEvent);
      return done(written);
    }
    for (const Event& event : *kept) {
      LogSparingly(
          Level::kError, "could not write an audit record",
          {{"request_id", event.request_id}, {"rpc", event.rpc}, {"error", written.message()}});
    }
    done(absl::UnavailableError(
        absl::StrCat(manager_, " cannot record keys: it ", written.message())));
  });
}

void Log::SetKey(std::optional<CheckpointKey> key) { writer_->SetKey(std::move(key)); }

}  // namespace latte::audit
