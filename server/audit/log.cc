#include "server/audit/log.h"

#include <unistd.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/audit/chain.h"

namespace latte::audit {
namespace {

using Clock = std::chrono::steady_clock;

// A commit takes no further callers once it has this many records.
constexpr size_t kFullCommit = 4096;

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name[0] != '\0' ? name.data() : "localhost";
}

// One caller's events, encoded on its own thread.
struct Request {
  explicit Request(std::span<const Event> events) {
    const absl::Time now = absl::Now();
    for (const Event& event : events) {
      bodies.push_back(EncodeEvent(event, now));
      if (!event.issues_key) continue;
      keys.push_back({event.identity, event.generation.value_or(0), event.epoch.value_or(0)});
    }
  }

  std::vector<std::string> bodies;
  std::vector<store::IssuedKey> keys;
  std::promise<absl::Status> outcome;
};

template <typename T>
void MoveAll(std::vector<T>& from, std::vector<T>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

}  // namespace

// Commits on a thread of its own, so that callers can give up on a store that hangs. Whoever
// arrives during one commit joins the next, so a lone caller is never held back.
class Log::Writer {
 public:
  Writer(store::Store& store, Config config, Observer observer)
      : config_(std::move(config)),
        observer_(std::move(observer)),
        chain_(store, config_.chain.empty() ? HostName() : config_.chain),
        thread_([this] { Run(); }) {}

  ~Writer() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    work_.notify_one();
    thread_.join();
    Checkpoint();
  }

  absl::Status Append(std::span<const Event> events) {
    if (events.empty()) return absl::OkStatus();
    const Clock::time_point start = Clock::now();
    absl::Status status = Submit(std::make_shared<Request>(events));
    if (observer_) observer_(events.size(), Clock::now() - start, !status.ok());
    if (status.ok()) return status;
    return absl::UnavailableError(absl::StrCat("cannot write the audit log: ", status.message()));
  }

  void SetKey(std::optional<CheckpointKey> key) {
    if (!key) Checkpoint();
    const std::scoped_lock lock(mutex_);
    if (!key_) next_checkpoint_ = Clock::now();
    key_ = std::move(key);
    work_.notify_one();
  }

 private:
  absl::Status Submit(const std::shared_ptr<Request>& request) {
    std::future<absl::Status> outcome = request->outcome.get_future();
    {
      const std::scoped_lock lock(mutex_);
      queue_.push_back(request);
    }
    work_.notify_one();
    if (outcome.wait_for(config_.timeout) == std::future_status::ready) return outcome.get();
    // If its commit has begun it may still succeed, and record a key that never left.
    const std::scoped_lock lock(mutex_);
    std::erase(queue_, request);
    return absl::UnavailableError(
        absl::StrCat("the store did not answer within ", config_.timeout.count(), " ms"));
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
        const std::vector<std::shared_ptr<Request>> group = TakeGroup();
        lock.unlock();
        Commit(group);
        lock.lock();
      } else if (!stopping_) {
        work_.wait_until(lock, key_ ? next_checkpoint_ : Clock::now() + std::chrono::hours(1));
      }
    }
  }

  std::vector<std::shared_ptr<Request>> TakeGroup() {
    std::vector<std::shared_ptr<Request>> group;
    for (size_t records = 0; !queue_.empty() && records < kFullCommit; queue_.pop_front()) {
      records += group.emplace_back(std::move(queue_.front()))->bodies.size();
    }
    return group;
  }

  void Commit(std::span<const std::shared_ptr<Request>> group) {
    std::vector<std::string> bodies;
    std::vector<store::IssuedKey> keys;
    for (const auto& request : group) {
      MoveAll(request->bodies, bodies);
      MoveAll(request->keys, keys);
    }
    const std::scoped_lock lock(chain_mutex_);
    const absl::Status status = chain_.Append(bodies, keys);
    for (const auto& request : group) request->outcome.set_value(status);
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
  const Observer observer_;

  std::mutex chain_mutex_;
  Chain chain_;

  std::mutex mutex_;
  std::condition_variable work_;
  std::deque<std::shared_ptr<Request>> queue_;
  std::optional<CheckpointKey> key_;
  Clock::time_point next_checkpoint_;
  bool stopping_ = false;

  std::thread thread_;
};

Log::Log(store::Store& store, Config config, Observer observer)
    : writer_(std::make_unique<Writer>(store, std::move(config), std::move(observer))) {}

Log::~Log() = default;

absl::Status Log::Append(const Event& event) { return writer_->Append({&event, 1}); }

absl::Status Log::Append(const std::vector<Event>& events) { return writer_->Append(events); }

void Log::SetKey(std::optional<CheckpointKey> key) { writer_->SetKey(std::move(key)); }

}  // namespace latte::audit
