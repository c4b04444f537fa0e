// The one word for how a call ended, shared by audit records, logs and metrics.
#ifndef LATTE_SERVER_METRICS_OUTCOME_H_
#define LATTE_SERVER_METRICS_OUTCOME_H_

#include <array>
#include <string_view>

#include "absl/status/status.h"

namespace latte {

struct Outcome {
  absl::StatusCode code;
  std::string_view word;
};

// The last stands for every other code.
inline constexpr auto kOutcomes = std::to_array<Outcome>({
    {absl::StatusCode::kOk, "ok"},
    {absl::StatusCode::kUnauthenticated, "unauthenticated"},
    {absl::StatusCode::kPermissionDenied, "denied"},
    {absl::StatusCode::kOutOfRange, "too_early"},
    {absl::StatusCode::kInvalidArgument, "invalid"},
    {absl::StatusCode::kNotFound, "invalid"},
    {absl::StatusCode::kAlreadyExists, "invalid"},
    {absl::StatusCode::kFailedPrecondition, "invalid"},
    {absl::StatusCode::kResourceExhausted, "throttled"},
    {absl::StatusCode::kUnavailable, "unavailable"},
    {absl::StatusCode::kCancelled, "cancelled"},
    {absl::StatusCode::kInternal, "error"},
});

inline std::string_view OutcomeOf(const absl::Status& status) {
  for (const Outcome& outcome : kOutcomes) {
    if (outcome.code == status.code()) return outcome.word;
  }
  return kOutcomes.back().word;
}

}  // namespace latte

#endif  // LATTE_SERVER_METRICS_OUTCOME_H_
