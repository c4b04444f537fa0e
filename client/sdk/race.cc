#include "client/sdk/race.h"

#include <algorithm>
#include <utility>

#include "client/sdk/extract.h"
#include "client/sdk/partner_profiles.h"

namespace latte {

Race::~Race() {
  for (const Runner& runner : runners_) {
    runner.profile->connections.Cancel();
    runner.profile->failover.StopPausing();
  }
}

void Race::Start(const Holding& holding) {
  Run(*holding.profile, [this, holding](Profile& through) { FetchAndPost(holding, through); });
}

void Race::StartLearning(Profile& profile, const std::vector<Stanzas>& lists,
                         const std::set<const Profile*>& spared) {
  if (std::ranges::all_of(lists, &Stanzas::empty)) return;
  std::vector<std::shared_ptr<Profile>> candidates = {Borrowed(profile)};
  for (const Partner& partner : profile.partners->List()) {
    if (partner.realms->Current().ok()) candidates.push_back(ProfileOf(profile, partner));
  }
  for (const std::shared_ptr<Profile>& candidate : candidates) {
    if (spared.contains(candidate.get()) || IsOutsiderAt(*candidate)) continue;
    Run(*candidate, [this, &profile, candidate, lists](Profile& through) {
      RefreshRealm(through, deadline_).IgnoreError();
      for (size_t share = 0; share < lists.size(); ++share) {
        for (Holding& holding :
             FindHoldings(profile, lists[share], options_.name, kMaxRealmsPerShare)
                 .value_or(std::vector<Holding>())) {
          holding.share = share;
          if (holding.profile == candidate) FetchAndPost(holding, through);
        }
      }
    });
  }
}

std::optional<Race::Result> Race::Next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return results_.size() > taken_ || ended_ == runners_.size(); });
  if (taken_ == results_.size()) return std::nullopt;
  return results_[taken_++];
}

absl::StatusOr<DecryptionKey> Race::Winner() {
  absl::Status failure;
  while (const std::optional<Result> result = Next()) {
    if (result->key.ok()) return result->key;
    failure = MoreTelling(failure, result->key.status());
  }
  return failure.ok() ? absl::CancelledError("there was nobody to ask") : failure;
}

void Race::Run(const Profile& like, std::function<void(Profile& through)> work) {
  const std::shared_ptr<Profile> through = NewProfile(like.paths, like.options, like.realms);
  auto run = [this, through, work = std::move(work)] {
    work(*through);
    const std::lock_guard lock(mutex_);
    ++ended_;
    changed_.notify_one();
  };
  runners_.push_back({through, std::async(std::launch::async, std::move(run))});
}

void Race::FetchAndPost(const Holding& holding, Profile& through) {
  absl::StatusOr<DecryptionKey> key = FetchFor(holding, through, options_, deadline_);
  if (key.ok() && options_.recovery_reason.empty()) {
    holding.profile->keys.Remember(KeyAccess::Of(*key).id, KeyAccess::Of(*key).decryptor);
  }
  const std::lock_guard lock(mutex_);
  results_.push_back({holding.share, std::move(key)});
  changed_.notify_one();
}

}  // namespace latte
