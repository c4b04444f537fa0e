#ifndef LATTE_SERVER_POLICY_RATE_LIMITER_H_
#define LATTE_SERVER_POLICY_RATE_LIMITER_H_

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "absl/status/status.h"

namespace latte {

// A bucket for each caller and rate, so that a slow rule cannot drain a fast one. It holds a
// minute's keys and refills evenly. Thread-safe.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  // ResourceExhausted, with the time to wait, if the bucket is empty.
  absl::Status Take(const std::string& caller, uint32_t keys_per_minute, Clock::time_point now);

 private:
  std::mutex mutex_;
  // When each bucket will be full again. Full ones are forgotten once a minute.
  std::unordered_map<std::string, Clock::time_point> full_at_;
  Clock::time_point next_sweep_;
};

}  // namespace latte

#endif  // LATTE_SERVER_POLICY_RATE_LIMITER_H_
