#ifndef LATTE_SERVER_RPC_WORK_POOL_H_
#define LATTE_SERVER_RPC_WORK_POOL_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace latte {

// A fixed number of threads behind a bounded queue. Thread-safe.
class WorkPool {
 public:
  using Task = std::function<void()>;

  struct Options {
    size_t threads;
    // Tasks that may wait for a thread.
    size_t queue;
    // The threads get the processor only as far as no others want it.
    bool background = false;
  };

  explicit WorkPool(Options options);
  // Runs what was accepted.
  ~WorkPool();

  // False, at once, if the queue is full.
  [[nodiscard]] bool TrySubmit(Task task);
  // For the next step of work that TrySubmit accepted, which the caller keeps bounded.
  void Submit(Task task);

  size_t waiting() const;

 private:
  void Work();

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> queue_;
  size_t running_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace latte

#endif  // LATTE_SERVER_RPC_WORK_POOL_H_
