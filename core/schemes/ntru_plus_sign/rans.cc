#include "core/schemes/ntru_plus_sign/rans.h"

#include <algorithm>
#include <cmath>

#include "absl/log/absl_check.h"

namespace latte::ntru_plus_sign {
namespace {

constexpr uint32_t kSlots = 4096;
constexpr uint32_t kLeastState = 1U << 23;
constexpr int kStateBytes = 4;
constexpr int kMaxSymbol = std::tuple_size_v<Frequencies> - 1;

// The slots that one symbol owns.
struct Interval {
  uint32_t start;
  uint32_t size;
};

// Entry i is for the symbol i - kMaxSymbol.
using Intervals = std::array<Interval, 2 * kMaxSymbol + 1>;

Intervals IntervalsOf(const Frequencies& frequencies) {
  Intervals intervals;
  uint32_t start = 0;
  for (int symbol = -kMaxSymbol; symbol <= kMaxSymbol; ++symbol) {
    intervals[symbol + kMaxSymbol] = {start, frequencies[std::abs(symbol)]};
    start += frequencies[std::abs(symbol)];
  }
  ABSL_CHECK(start == kSlots);
  return intervals;
}

uint8_t ByteAt(ByteView stream, size_t position) {
  return position < stream.size() ? stream[position] : 0;
}

}  // namespace

RansEncoder::RansEncoder() : state_(kLeastState) {}

bool RansEncoder::Prepend(const Frequencies& frequencies, PolynomialView symbols) {
  const Intervals intervals = IntervalsOf(frequencies);
  for (size_t i = symbols.size(); i-- > 0;) {
    if (std::abs(symbols[i]) > kMaxSymbol) return false;
    const auto [start, size] = intervals[static_cast<int>(symbols[i]) + kMaxSymbol];
    if (size == 0) return false;
    for (; state_ >= kLeastState / kSlots * 256 * size; state_ >>= 8) {
      reversed_.push_back(static_cast<uint8_t>(state_));
    }
    state_ = state_ / size * kSlots + state_ % size + start;
  }
  return true;
}

Bytes RansEncoder::Finish() && {
  for (int i = 0; i < kStateBytes; ++i) reversed_.push_back(static_cast<uint8_t>(state_ >> 8 * i));
  std::ranges::reverse(reversed_);
  return std::move(reversed_);
}

RansDecoder::RansDecoder(ByteView stream) : stream_(stream) {
  for (int i = 0; i < kStateBytes; ++i) state_ = state_ << 8 | ByteAt(stream_, position_++);
  started_in_range_ = state_ >= kLeastState && state_ < 256 * kLeastState;
  // From 0 the state would never get back into its range.
  if (!started_in_range_) state_ = kLeastState;
}

Polynomial RansDecoder::Read(const Frequencies& frequencies, size_t count) {
  const Intervals intervals = IntervalsOf(frequencies);
  std::array<uint8_t, kSlots> owners;
  for (size_t i = 0; i < intervals.size(); ++i) {
    std::fill_n(owners.begin() + intervals[i].start, intervals[i].size, i);
  }
  Polynomial symbols(count);
  for (double& symbol : symbols) {
    const uint32_t slot = state_ % kSlots;
    const auto [start, size] = intervals[owners[slot]];
    symbol = owners[slot] - kMaxSymbol;
    state_ = state_ / kSlots * size + slot - start;
    while (state_ < kLeastState) state_ = state_ << 8 | ByteAt(stream_, position_++);
  }
  return symbols;
}

bool RansDecoder::Finished() const {
  return started_in_range_ && state_ == kLeastState && position_ <= stream_.size() &&
         std::ranges::none_of(stream_.subspan(position_), std::identity());
}

}  // namespace latte::ntru_plus_sign
