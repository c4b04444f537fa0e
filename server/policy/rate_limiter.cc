#include "server/policy/rate_limiter.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace latte {

absl::Status RateLimiter::Take(const std::string& caller, uint32_t keys_per_minute,
                               Clock::time_point now) {
  constexpr Clock::duration kMinute = std::chrono::minutes(1);
  const std::lock_guard lock(mutex_);
  if (now >= next_sweep_) {
    std::erase_if(full_at_, [now](const auto& bucket) { return bucket.second <= now; });
    next_sweep_ = now + kMinute;
  }
  Clock::time_point& full_at = full_at_[absl::StrCat(keys_per_minute, " ", caller)];
  const Clock::time_point after = std::max(full_at, now) + kMinute / keys_per_minute;
  if (after <= now + kMinute) {
    full_at = after;
    return absl::OkStatus();
  }
  const auto wait = std::chrono::ceil<std::chrono::seconds>(after - now - kMinute);
  return absl::ResourceExhaustedError(absl::StrCat(caller, " is over the limit of ",
                                                   keys_per_minute, " keys a minute; try again in ",
                                                   wait.count(), " s"));
}

}  // namespace latte
