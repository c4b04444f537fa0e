#include "tests/core/sampler/distribution.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <string>

namespace latte {
namespace {

// No test draws enough to see a sample this many sigmas out.
constexpr double kReach = 9;
// Bins are merged until they expect this many samples.
constexpr double kLeastExpected = 20;

}  // namespace

RandomStream SeededStream(std::string_view seed) {
  LabelledHash hash("test seed");
  return RandomStream::FromHash(hash.Add(seed));
}

size_t SampleCount() {
  const char* count = secure_getenv("LATTE_SAMPLES");
  return count != nullptr ? std::stoull(count) : 1'000'000;
}

double ChiSquareZ(double statistic, size_t degrees_of_freedom) {
  const auto k = static_cast<double>(degrees_of_freedom);
  return (std::cbrt(statistic / k) - 1 + 2 / (9 * k)) / std::sqrt(2 / (9 * k));
}

GaussianFit::GaussianFit(double centre, double sigma)
    : centre_(centre),
      sigma_(sigma),
      bin_width_(static_cast<int64_t>(std::ceil(sigma / 8))),
      first_(static_cast<int64_t>(std::floor(centre - kReach * sigma))),
      bins_(static_cast<size_t>(2 * kReach * sigma / static_cast<double>(bin_width_)) + 2) {}

void GaussianFit::Add(std::span<const double> samples) {
  const auto centre = static_cast<double>(centre_), scale = static_cast<double>(1 / sigma_);
  for (const double sample : samples) {
    const auto integer = static_cast<int64_t>(sample);
    const auto bin = static_cast<size_t>((integer - first_) / bin_width_);
    if (static_cast<double>(integer) != sample || integer < first_ || bin >= bins_.size()) {
      ++outliers_;
      continue;
    }
    ++count_;
    ++bins_[bin];
    ++low_bits_[integer & 15];
    const double x = (sample - centre) * scale;
    sum_ += x;
    sum_of_squares_ += x * x;
    sum_of_neighbours_ += x * previous_;
    previous_ = x;
  }
}

// Up to a common factor.
long double GaussianFit::BinMass(size_t bin) const {
  const long double start = first_ + static_cast<int64_t>(bin) * bin_width_ - centre_;
  const long double scale = 1 / (sigma_ * std::numbers::sqrt2_v<long double>);
  // The integral stands in for a long sum, to within 1 / sigma^2.
  if (bin_width_ > 1024) {
    return std::erfc((start - 0.5L) * scale) - std::erfc((start + bin_width_ - 0.5L) * scale);
  }
  long double mass = 0;
  for (int64_t i = 0; i < bin_width_; ++i) mass += std::exp(-std::pow((start + i) * scale, 2));
  return mass;
}

double GaussianFit::HistogramZ() const {
  long double total = 0;
  for (size_t bin = 0; bin < bins_.size(); ++bin) total += BinMass(bin);
  long double statistic = 0, expected = 0, seen = 0, expected_so_far = 0;
  size_t groups = 0;
  for (size_t bin = 0; bin < bins_.size(); ++bin) {
    const long double share = BinMass(bin) / total * count_;
    expected += share;
    expected_so_far += share;
    seen += bins_[bin];
    const bool can_close = expected >= kLeastExpected && count_ - expected_so_far >= kLeastExpected;
    if (!can_close && bin + 1 < bins_.size()) continue;
    statistic += (seen - expected) * (seen - expected) / expected;
    expected = seen = 0;
    ++groups;
  }
  return ChiSquareZ(static_cast<double>(statistic), groups - 1);
}

double GaussianFit::LowBitsZ() const {
  // From here on the residues are uniform to within 2^-100.
  if (sigma_ < 32) return 0;
  const double expected = static_cast<double>(count_) / low_bits_.size();
  double statistic = 0;
  for (const uint64_t seen : low_bits_) statistic += std::pow(seen - expected, 2) / expected;
  return ChiSquareZ(statistic, low_bits_.size() - 1);
}

double GaussianFit::WorstZ() const {
  if (outliers_ != 0 || count_ == 0) return INFINITY;
  const auto n = static_cast<double>(count_);
  double worst = std::max(HistogramZ(), LowBitsZ());
  // Below this, the moments of the discrete Gaussian differ visibly from the continuous ones.
  if (sigma_ >= 1) {
    worst = std::max({worst, std::abs(sum_) / std::sqrt(n),
                      std::abs(sum_of_squares_ - n) / std::sqrt(2 * n),
                      std::abs(sum_of_neighbours_) / std::sqrt(n)});
  }
  return worst;
}

}  // namespace latte
