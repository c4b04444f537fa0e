#ifndef LATTE_TESTS_CORE_SAMPLER_DISTRIBUTION_H_
#define LATTE_TESTS_CORE_SAMPLER_DISTRIBUTION_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/random.h"

namespace latte {

// In standard deviations. An ideal sampler exceeds it once in about 30 million tests.
inline constexpr double kZLimit = 5.5;

// A reproducible stream.
RandomStream SeededStream(std::string_view seed);

// 10^6, or LATTE_SAMPLES. At 10^6, a sampler that is 1% too wide has a z near 14.
size_t SampleCount();

// A chi-square statistic as a standard normal deviate (Wilson and Hilferty).
double ChiSquareZ(double statistic, size_t degrees_of_freedom);

// Compares samples with the exact discrete Gaussian over the integers.
class GaussianFit {
 public:
  GaussianFit(double centre, double sigma);

  void Add(std::span<const double> samples);

  // The worst of: chi-square over the histogram, chi-square over the low bits where the histogram
  // is too coarse to see them, the mean, the variance, and the correlation of neighbours.
  double WorstZ() const;

 private:
  long double BinMass(size_t bin) const;
  double HistogramZ() const;
  double LowBitsZ() const;

  long double centre_, sigma_;
  int64_t bin_width_, first_;
  std::vector<uint64_t> bins_;
  std::array<uint64_t, 16> low_bits_{};
  uint64_t count_ = 0, outliers_ = 0;
  double sum_ = 0, sum_of_squares_ = 0, sum_of_neighbours_ = 0, previous_ = 0;
};

// Feeds SampleCount() samples from `fill`, a function of a std::span<double>, to a GaussianFit.
template <typename Fill>
double WorstGaussianZ(double centre, double sigma, Fill fill) {
  GaussianFit fit(centre, sigma);
  std::vector<double> samples(4096);
  for (size_t done = 0, count = SampleCount(); done < count; done += samples.size()) {
    fill(std::span(samples));
    fit.Add(samples);
  }
  return fit.WorstZ();
}

}  // namespace latte

#endif  // LATTE_TESTS_CORE_SAMPLER_DISTRIBUTION_H_
