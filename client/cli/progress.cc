#include "client/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/str_format.h"

namespace latte::cli {
namespace {

constexpr std::chrono::milliseconds kQuietTime(500);
constexpr std::chrono::milliseconds kDrawingInterval(100);
constexpr int kWidth = 24;
constexpr char kEraseLine[] = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar(std::string label, uint64_t total_bytes)
    : label_(std::move(label)),
      total_(total_bytes),
      start_(Clock::now()),
      next_drawing_(isatty(STDERR_FILENO) ? start_ + kQuietTime : Clock::time_point::max()) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::Advance(uint64_t bytes) {
  done_ += bytes;
  const Clock::time_point now = Clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + kDrawingInterval;
  drawn_ = true;

  std::string bar;
  if (total_ > 0) {
    const double share = std::min(1.0, static_cast<double>(done_) / total_);
    bar = absl::StrFormat("[%-*s] %3.0f%% ", kWidth,
                          std::string(static_cast<size_t>(share * kWidth), '#'), 100 * share);
  }
  const double megabytes = done_ / 1e6;
  const std::chrono::duration<double> elapsed = now - start_;
  absl::FPrintF(stderr, "%s%s %s%.0f MB, %.0f MB/s", kEraseLine, label_, bar, megabytes,
                megabytes / elapsed.count());
}

}  // namespace latte::cli
