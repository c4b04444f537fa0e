#ifndef LATTE_CLIENT_SDK_RACE_H_
#define LATTE_CLIENT_SDK_RACE_H_

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "client/sdk/holdings.h"

namespace latte {

// Fetches in several realms at once. Its end cancels the fetches that are left, so a realm that is
// down or hung holds nothing up. Each has connections of its own, which no other call can miss.
class Race {
 public:
  struct Result {
    size_t share;
    absl::StatusOr<DecryptionKey> key;
  };

  Race(const DecryptOptions& options, Deadline deadline) : options_(options), deadline_(deadline) {}
  Race(const Race&) = delete;
  ~Race();

  void Start(const Holding& holding);
  // A sender may have heard of a rotation first. So this updates the realms of `profile` and its
  // partners, except those in `spared`, and fetches for each of `lists` that is of a successor.
  void StartLearning(Profile& profile, const std::vector<Stanzas>& lists,
                     const std::set<const Profile*>& spared = {});

  // In the order of arrival. Nothing once every fetch has ended.
  std::optional<Result> Next();
  // The first key to arrive, or else the most telling failure. Cancelled if there was no attempt.
  absl::StatusOr<DecryptionKey> Winner();

 private:
  struct Runner {
    std::shared_ptr<Profile> profile;
    std::future<void> thread;
  };

  void Run(const Profile& like, std::function<void(Profile& through)> work);
  void FetchAndPost(const Holding& holding, Profile& through);

  const DecryptOptions& options_;
  const Deadline deadline_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Result> results_;
  size_t taken_ = 0;
  size_t ended_ = 0;
  // Last, so that the threads end before what they use.
  std::vector<Runner> runners_;
};

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_RACE_H_
