#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/sampler/binomial.h"
#include "core/sampler/centred_sampler.h"
#include "core/sampler/facct.h"
#include "core/schemes/latte/trapdoor.h"
#include "tests/core/sampler/distribution.h"
#include "tests/core/sampler/leaf_samples.h"

namespace latte {
namespace {

// Each window that a parameter set uses, once.
std::vector<SigmaWindow> AllWindows() {
  std::vector<SigmaWindow> windows = LeafWindows(DefaultParameterSet(), 2);
  windows.push_back(LeafWindows(*FindParameterSet("latte-3").value(), 2).back());
  return windows;
}

double LeafZ(const SigmaWindow& window, double centre, double sigma, double claimed_sigma) {
  RandomStream random = SeededStream(std::to_string(centre + sigma));
  const WindowSampler sampler(window);
  CandidatePool pool(sampler, random);
  return WorstGaussianZ(centre, claimed_sigma, [&](PolynomialSpan out) {
    SampleLeaves(pool, centre, LeafTerms(window, sigma), out);
  });
}

template <typename Sampler>
double CentredZ(const Sampler& sampler, double claimed_sigma) {
  RandomStream random = SeededStream(std::to_string(claimed_sigma));
  return WorstGaussianZ(0, claimed_sigma, [&](PolynomialSpan out) { sampler.Sample(random, out); });
}

// The share of candidates that pass the test of CandidatePool::Sample, as standard errors from
// the rate that the window alone predicts.
double AcceptanceZ(const SigmaWindow& window, double fraction, SigmaTerms<double> sigma) {
  RandomStream random = SeededStream("acceptance");
  const WindowSampler sampler(window);
  std::vector<double> candidates(WindowSampler::kDrawSize), budgets(WindowSampler::kDrawSize);
  constexpr int kDraws = 3000;
  const double drawn = kDraws * WindowSampler::kDrawSize;
  double accepted = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    sampler.Draw(random, candidates.data(), budgets.data());
    for (size_t i = 0; i < candidates.size(); ++i) {
      const double distance = candidates[i] - fraction;
      accepted += distance * distance * sigma.precision + sigma.penalty < budgets[i];
    }
  }
  const double rate = sampler.acceptance_rate();
  return std::abs(accepted - drawn * rate) / std::sqrt(drawn * rate * (1 - rate));
}

// The staircase must lie over the Gaussian of every sigma in between, too.
std::vector<double> EndsAndMiddle(const SigmaWindow& window) {
  return {window.sigma_min, std::sqrt(window.sigma_min * window.sigma_max), window.sigma_max};
}

// An integer is accepted at exp(-cost) times this: its chance of being drawn, over its h. The mean
// of its budgets is 1 - ln h. So the tail can be checked where no sample ever falls. The result is
// the worst gap from one constant, in standard errors. `fault` is added to the tail's budgets.
double WorstWeightZ(const SigmaWindow& window, double fault) {
  RandomStream random = SeededStream("tail");
  const WindowSampler sampler(window);
  const int reach = static_cast<int>(10.6 * window.sigma_max);
  constexpr int kDraws = 400'000;
  std::vector<double> counts(2 * reach + 2), sums(counts.size());
  double *const count = counts.data() + reach, *const sum = sums.data() + reach;
  double candidates[WindowSampler::kDrawSize], budgets[WindowSampler::kDrawSize];
  for (int draw = 0; draw < kDraws; ++draw) {
    sampler.Draw(random, candidates, budgets);
    for (size_t i = 0; i < WindowSampler::kDrawSize; ++i) {
      const int z = static_cast<int>(candidates[i]);
      if (z < -reach || z > reach + 1) return INFINITY;
      ++count[z];
      sum[z] += budgets[i] + (z == reach ? fault : 0);
    }
  }
  const double each = kDraws * WindowSampler::kDrawSize * sampler.acceptance_rate() /
                      (window.sigma_min * std::sqrt(2 * M_PI));
  double worst = 0;
  for (int z = -reach; z <= reach + 1; ++z) {
    if (count[z] == 0) return INFINITY;
    const double gap = std::log(count[z] / each) + sum[z] / count[z] - 1;
    worst = std::max(worst, std::abs(gap) * std::sqrt(count[z] / 2));
  }
  return worst;
}

TEST(Staircase, GivesEachStepAsManyPointsAsItsHeightAndCoversItsWeight) {
  const std::vector<long double> weights = {1, 1, 0.6, 0.01, 1e-4, 3e-5, 1e-9, 1e-24};
  const Staircase staircase(weights);
  std::vector<int> points(weights.size()), heights(weights.size());
  constexpr int kAtOnce = sizeof(Staircase::Shorts) / sizeof(uint16_t);
  for (int first = 0; first < Staircase::kArea; first += kAtOnce) {
    Staircase::Shorts given, step, height;
    for (int i = 0; i < kAtOnce; ++i) given[i] = first + i;
    staircase.Locate(given, step, height);
    for (int i = 0; i < kAtOnce; ++i) {
      ASSERT_LT(step[i], weights.size());
      if (points[step[i]]++ == 0) heights[step[i]] = height[i];
      ASSERT_EQ(height[i], heights[step[i]]);
    }
  }
  EXPECT_EQ(points, heights);
  for (size_t step = 0; step < weights.size(); ++step) {
    EXPECT_GE(heights[step], staircase.scale() * weights[step]);
    EXPECT_LE(heights[step], staircase.scale() * weights[step] + weights.size());
  }
}

TEST(TrialUniform, UsesSixtyThreeBitsAndRoundsUp) {
  const std::pair<uint64_t, double> cases[] = {{0, 0x1p-63},
                                               {1, 0x1p-63},
                                               {2, 0x1p-62},
                                               {0xFFFF'FFFF, 0x1p-32},
                                               {1ULL << 32, 0x1p-32 + 0x1p-63},
                                               {1ULL << 63, 0.5},
                                               {~0ULL, 1}};
  for (const auto& [word, expected] : cases) EXPECT_EQ(TrialUniform(word)[0], expected) << word;
}

TEST(WindowSampler, GivesEveryIntegerItsWeightOutToTheCut) {
  EXPECT_LT(WorstWeightZ(AllWindows()[0], 0), kZLimit);
  EXPECT_LT(WorstWeightZ(AllWindows()[1], 0), kZLimit);
}

TEST(WindowSampler, ATailThatIsTwiceTooHeavyIsCaught) {
  EXPECT_GT(WorstWeightZ(AllWindows()[0], std::log(2)), kZLimit);
}

TEST(WindowSampler, IsGaussianAcrossEachWindowAndAtAwkwardCentres) {
  for (const SigmaWindow& window : AllWindows()) {
    for (const double sigma : EndsAndMiddle(window)) {
      for (const double centre : {0.0, 0.5, -0x1p-60, 1 - 0x1p-53, -7.25, 0x1p42 + 0.375}) {
        EXPECT_LT(LeafZ(window, centre, sigma, sigma), kZLimit) << sigma << " at " << centre;
      }
    }
  }
}

// Loans for so many samples often run out.
TEST(CandidatePool, GivesWhatOneEndlessListOfCandidatesWould) {
  const SigmaWindow window = AllWindows()[2];
  const WindowSampler sampler(window);
  const SigmaTerms<double> sigma = LeafTerms(window, window.sigma_min);
  constexpr double kCentre = 0.25;
  constexpr size_t kSamples = 40'000;

  RandomStream random = SeededStream("pool");
  std::vector<double> expected, candidates(WindowSampler::kDrawSize), budgets(candidates.size());
  while (expected.size() < kSamples) {
    sampler.Draw(random, candidates.data(), budgets.data());
    for (size_t i = 0; i < candidates.size(); ++i) {
      const double distance = candidates[i] - kCentre;
      if (distance * distance * sigma.precision + sigma.penalty < budgets[i])
        expected.push_back(candidates[i]);
    }
  }
  expected.resize(kSamples);

  random = SeededStream("pool");
  CandidatePool pool(sampler, random);
  std::vector<double> actual;
  size_t cancelled = 0;
  while (actual.size() < kSamples) {
    CandidatePool::Loan loan = pool.Lend();
    double samples[16], error = 0;
    const auto take = [&](double& sample) { return loan.Sample(kCentre, sigma, sample, error); };
    if (std::ranges::all_of(samples, take)) {
      pool.Settle(loan);
      actual.insert(actual.end(), std::begin(samples), std::end(samples));
    } else {
      pool.Cancel(loan);
      ++cancelled;
    }
  }
  EXPECT_GT(cancelled, 10);
  EXPECT_EQ(actual, expected);
}

TEST(CandidatePool, TwoAtOnceGiveWhatEachWouldAlone) {
  const SigmaWindow window = AllWindows()[1];
  const WindowSampler sampler(window);
  const SigmaTerms<double> sigma = LeafTerms(window, 2);
  RandomStream streams[] = {SeededStream("a"), SeededStream("b"), SeededStream("a"),
                            SeededStream("b")};
  CandidatePool first(sampler, streams[0]), second(sampler, streams[1]);
  CandidatePool first_alone(sampler, streams[2]), second_alone(sampler, streams[3]);
  for (int i = 0; i < 20'000; ++i) {
    const Pair centres = {i / 64.0, -i / 32.0};
    CandidatePool::Loan one = first.Lend(), other = second.Lend();
    Pair errors;
    ASSERT_TRUE(one.SampleWith(other, centres, sigma, errors));
    first.Settle(one);
    second.Settle(other);
    ASSERT_EQ(centres[0] - errors[0], first_alone.Sample(centres[0], sigma));
    ASSERT_EQ(centres[1] - errors[1], second_alone.Sample(centres[1], sigma));
  }
}

TEST(WindowSampler, OnePercentTooWideIsCaught) {
  for (const SigmaWindow& window : AllWindows()) {
    EXPECT_GT(LeafZ(window, 0.3, window.sigma_min * 1.01, window.sigma_min), kZLimit);
  }
}

TEST(WindowSampler, AcceptsAtOneRateForEveryCentreAndSigma) {
  for (const SigmaWindow& window : AllWindows()) {
    for (const double sigma : EndsAndMiddle(window)) {
      for (const double fraction : {0.0, 0.5}) {
        EXPECT_LT(AcceptanceZ(window, fraction, LeafTerms(window, sigma)), kZLimit) << sigma;
      }
    }
  }
}

TEST(WindowSampler, ARateThatFollowsSigmaIsCaught) {
  for (const SigmaWindow& window : AllWindows()) {
    SigmaTerms<double> terms = LeafTerms(window, window.sigma_min * 1.05);
    terms.penalty = 0;
    EXPECT_GT(AcceptanceZ(window, 0, terms), kZLimit);
  }
}

TEST(WindowSampler, RefusesAWindowOutsideItsRange) {
  EXPECT_DEATH(WindowSampler({2, 1.65}), "outside the sampler's range");
  EXPECT_DEATH(WindowSampler({2, 8.1}), "outside the sampler's range");
  for (const double sigma : {0.0, 1.19, 0x1.01p45, std::nan("")}) {
    EXPECT_DEATH(CentredSampler{sigma}, "outside the sampler's range");
  }
  for (const uint32_t k : {0, (1 << 24) + 1}) EXPECT_DEATH(FacctSampler{k}, "k is outside");
}

TEST(CentredSampler, IsGaussianAtEveryKeyWidthAndAtItsLimits) {
  std::vector<double> sigmas{1.2, 3.599, 3.6, 0x1.fp44};
  for (const ParameterSet& set : AllParameterSets()) {
    sigmas.insert(sigmas.end(), set.sigma.begin(), set.sigma.begin() + set.max_level);
  }
  for (const double sigma : sigmas)
    EXPECT_LT(CentredZ(CentredSampler(sigma), sigma), kZLimit) << sigma;
}

TEST(CentredSampler, OnePercentTooWideIsCaught) {
  EXPECT_GT(CentredZ(CentredSampler(5513 * 1.01), 5513), kZLimit);
}

TEST(Facct, IsGaussian) {
  for (const uint32_t k : {1, 2, 3, 125, 254, 7980, 11284, 1 << 24}) {
    EXPECT_LT(CentredZ(FacctSampler(k), k / std::sqrt(2 * std::log(2))), kZLimit) << k;
  }
}

TEST(Facct, OnePercentTooWideIsCaught) {
  EXPECT_GT(CentredZ(FacctSampler(8060), FacctSampler::SigmaFor(7980)), kZLimit);
}

TEST(Binomial, IsTheDifferenceOfTwoBytesWeights) {
  RandomStream random = SeededStream("binomial"), same = SeededStream("binomial");
  Polynomial noise(1024);
  SampleBinomial(random, noise);
  for (const double coefficient : noise) {
    uint8_t bytes[2];
    same.Fill(bytes, sizeof bytes);
    ASSERT_EQ(coefficient, std::popcount(bytes[0]) - std::popcount(bytes[1]));
  }
}

TEST(Elementary, LogAndExp2HaveTheirStatedAccuracy) {
  RandomStream random = SeededStream("elementary");
  for (int i = 0; i < 50'000; ++i) {
    const double unit = static_cast<double>((random.Next64() >> 11) + 1) * 0x1p-53;
    const double x = std::ldexp(unit, i % 2 == 0 ? 1 : 2 - i % 80);
    const long double log = std::log(static_cast<long double>(x));
    ASSERT_LE(std::abs(Log(Lanes(x))[0] - log), 0x1p-52L * std::max(1.0L, std::abs(log))) << x;
    const double exponent = 2 - 100 * unit;
    ASSERT_LE(std::abs(Exp2(Lanes(exponent))[0] / std::exp2(exponent * 1.0L) - 1), 0x1p-52L)
        << exponent;
  }
}

}  // namespace
}  // namespace latte
