#ifndef LATTE_CLIENT_CLI_PROGRESS_H_
#define LATTE_CLIENT_CLI_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <string>

namespace latte::cli {

// Appears on standard error, if that is a terminal, once the work has taken half a second, and
// is erased at the end.
class ProgressBar {
 public:
  // A total of 0 means that it is unknown.
  ProgressBar(std::string label, uint64_t total_bytes);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  void Advance(uint64_t bytes);

 private:
  using Clock = std::chrono::steady_clock;

  const std::string label_;
  const uint64_t total_;
  const Clock::time_point start_;
  Clock::time_point next_drawing_;
  uint64_t done_ = 0;
  bool drawn_ = false;
};

}  // namespace latte::cli

#endif  // LATTE_CLIENT_CLI_PROGRESS_H_
