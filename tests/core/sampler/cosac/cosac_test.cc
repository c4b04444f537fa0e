#include "core/sampler/cosac/cosac.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/sampler/cosac/normal.h"
#include "tests/core/sampler/distribution.h"

namespace latte {
namespace {

double CosacZ(double centre, double sigma, double claimed_sigma) {
  RandomStream random = SeededStream(std::to_string(centre + sigma));
  std::vector<double> centres;
  return WorstGaussianZ(centre, claimed_sigma, [&](PolynomialSpan out) {
    centres.resize(out.size(), centre);
    CosacSampler(sigma).Sample(random, centres, out);
  });
}

TEST(Cosac, IsGaussianAcrossItsRangeAndAtAwkwardCentres) {
  for (const double sigma : {1.3, 8.0, 0x1p20}) {
    for (const double centre : {0.0, 0.5, -0x1p-60, 1 - 0x1p-53, -7.25, 0x1p42 + 0.375}) {
      EXPECT_LT(CosacZ(centre, sigma, sigma), kZLimit) << sigma << " at " << centre;
    }
  }
}

TEST(Cosac, OnePercentTooWideIsCaught) {
  for (const double sigma : {1.3, 8.0, 32768.0})
    EXPECT_GT(CosacZ(0.3, sigma * 1.01, sigma), kZLimit);
}

TEST(Cosac, KeepsEachSampleWithItsCentreAtEveryLength) {
  RandomStream random = SeededStream("lengths");
  for (const size_t size : {0, 1, 15, 16, 17, 33, 255, 256, 257, 1000}) {
    std::vector<double> centres(size), out(size, NAN);
    for (size_t i = 0; i < size; ++i) centres[i] = 100.25 * i;
    CosacSampler(1.3).Sample(random, centres, out);
    for (size_t i = 0; i < size; ++i) {
      ASSERT_NEAR(out[i], centres[i], 15) << i << " of " << size;
      ASSERT_EQ(out[i], std::round(out[i]));
    }
  }
}

// Counts candidates by where sampling leaves the stream: each takes three words.
TEST(Cosac, AcceptsAtOneRateForEveryCentre) {
  constexpr size_t kCount = 400'000;
  const double rate = 1 / (1 + 1 / (1.3 * std::sqrt(2 * M_PI)));
  for (const double centre : {0.0, 0.25, 0.5}) {
    RandomStream random = SeededStream(std::to_string(centre));
    std::vector<double> out(kCount);
    CosacSampler(1.3).Sample(random, std::vector<double>(kCount, centre), out);
    std::vector<uint64_t> words(5 * kCount);
    SeededStream(std::to_string(centre)).Fill(words.data(), words.size() * sizeof words[0]);
    const double candidates = (std::ranges::find(words, random.Next64()) - words.begin()) / 3.0;
    EXPECT_NEAR(candidates, kCount / rate, kZLimit * std::sqrt(kCount * (1 - rate)) / rate);
  }
}

TEST(Cosac, RefusesASigmaOutsideItsRange) {
  for (const double sigma : {1.29, 0x1.01p20, double{NAN}}) {
    EXPECT_DEATH(CosacSampler{sigma}, "outside \\[1.3, 2\\^20\\]");
  }
}

TEST(Normal, MatchesBoxMullerInLongDouble) {
  constexpr size_t kCount = 1024 * kNormalBlock;
  std::vector<double> out(kCount);
  std::vector<uint64_t> words(kCount);
  RandomStream random = SeededStream("normal");
  SampleNormal(random, out);
  SeededStream("normal").Fill(words.data(), kCount * sizeof words[0]);
  for (size_t i = 0; i < kCount; ++i) {
    if (i % kNormalBlock >= kBatchSize) continue;
    const uint64_t second = words[i + kBatchSize];
    // The uniform value is a double by design.
    const auto uniform =
        static_cast<double>((words[i] + ((second >> 1 & 0x7FF) + 0.5L) / 2048) * 0x1p-64L);
    const long double radius = std::sqrt(-2 * std::log(static_cast<long double>(uniform)));
    const long double angle =
        std::numbers::pi_v<long double> * (((second >> 12) + 0.5L) * 0x1p-52L - 0.5L);
    const double error = 0x1p-50 * std::max(1.0L, radius);
    ASSERT_NEAR(out[i], radius * std::cos(angle) * (second % 2 == 0 ? 1 : -1), error);
    ASSERT_NEAR(out[i + kBatchSize], radius * std::sin(angle), error);
  }
}

TEST(Normal, InverseRootIsAccurateAndFiniteAtZero) {
  for (int step = -10'000; step < 10'000; ++step) {
    const double x = std::exp2(step / 101.0);
    ASSERT_LT(std::abs(InverseRoot(Lanes(x))[0] * std::sqrt(x * 1.0L) - 1), 0x1p-51) << x;
  }
  for (const double zero : {0.0, -0.0}) EXPECT_EQ(zero * InverseRoot(Lanes(zero))[0], 0);
}

}  // namespace
}  // namespace latte
