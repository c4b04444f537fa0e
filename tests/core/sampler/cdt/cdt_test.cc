#include <gtest/gtest.h>

#include <cmath>

#include "core/sampler/cdt/reordered_cdt.h"
#include "core/sampler/cdt/reordering.h"
#include "core/sampler/cdt/tail_sum.h"
#include "core/sampler/cdt/twin_cdt.h"
#include "tests/core/sampler/distribution.h"

namespace latte {
namespace {

double ReorderedZ(double centre, double sigma, double claimed_sigma) {
  RandomStream random = SeededStream(std::to_string(centre + sigma));
  const ReorderedCdt sampler(sigma, centre);
  return WorstGaussianZ(centre, claimed_sigma,
                        [&](PolynomialSpan out) { sampler.Sample(random, out); });
}

TEST(ReorderedCdt, IsGaussianAcrossItsRangeAndAtAwkwardCentres) {
  for (const double centre : {0.0, 3.0, 0.5, -0x1p-60, 1 - 0x1p-53, -7.25, 0x1p42 + 0.375}) {
    EXPECT_LT(ReorderedZ(centre, 1, 1), kZLimit) << centre;
  }
  EXPECT_LT(ReorderedZ(0, 128, 128), kZLimit);
}

TEST(ReorderedCdt, OnePercentTooWideIsCaught) {
  for (const double centre : {0.0, 0.3}) EXPECT_GT(ReorderedZ(centre, 2 * 1.01, 2), kZLimit);
}

TEST(ReorderedCdt, RefusesWhatIsOutsideItsRange) {
  for (const double sigma : {0.99, 129.0, double{NAN}}) {
    EXPECT_DEATH(ReorderedCdt{sigma}, "outside \\[1, 128\\]");
  }
  EXPECT_DEATH(ReorderedCdt(2, 0x1p50), "centre is not below");
}

// Lemma 2.11: no test that draws samples could see the far tail.
TEST(Reordering, KeepsEveryProbabilityToARelativeError) {
  for (const double sigma : {2.0, 5.67, 128.0}) {
    const std::vector<double> tails = TailSeries(sigma, 0.3);
    EXPECT_LT(tails.back(), 0x1p-80);
    const long double total = sigma * std::sqrt(2 * std::numbers::pi_v<long double>);
    for (size_t rank = 1; rank < tails.size(); ++rank) {
      const size_t magnitude = (rank + 1) / 2;
      const long double distance = ((rank % 2 == 1 ? 1.0L : -1.0L) * magnitude - 0.3) / sigma;
      const long double exact = std::exp(-distance * distance / 2) / total;
      ASSERT_LT(std::abs((tails[rank - 1] - tails[rank]) / exact - 1), 0x1p-50 * sigma) << rank;
    }
  }
}

TEST(TailSum, HasItsStatedAccuracyOutToTheLastRank) {
  for (const double sigma : {2.0, 9.5, 128.0}) {
    for (const double centre : {0.0, 0.21, 0.5}) {
      const std::vector<double> tails = TailSeries(sigma, centre);
      for (size_t rank = 0; rank < tails.size(); rank += sigma > 100 ? 37 : 1) {
        ASSERT_NEAR(TailVartime(sigma, centre, rank) / tails[rank], 1, 0x1p-45) << rank;
        ASSERT_NEAR(RoughTailVartime(sigma, centre, rank) / tails[rank], 1,
                    kRoughTailRelativeError / 2)
            << rank;
      }
    }
  }
}

TEST(TailSeries, GivesTheTableOfANearbyCentre) {
  constexpr size_t kTerms = 24;
  const std::vector<double> series = TailSeries(2, 0.25, kTerms);
  for (const double step : {-0.25, 0.125, 0.25}) {
    const std::vector<double> tails = TailSeries(2, 0.25 + step);
    for (size_t rank = 0; rank < tails.size(); ++rank) {
      double tail = 0;
      for (size_t d = kTerms; d-- > 0;) tail = tail * step + series[rank * kTerms + d];
      ASSERT_NEAR(tail / tails[rank], 1, 0x1p-48) << rank;
    }
  }
}

class Twin : public testing::TestWithParam<TwinFallback> {
 protected:
  static double TwinZ(double centre, double sigma, double claimed_sigma) {
    RandomStream random =
        SeededStream(std::to_string(centre + sigma + static_cast<int>(GetParam())));
    const TwinCdt sampler(sigma, GetParam(), 1);
    std::vector<double> centres;
    return WorstGaussianZ(centre, claimed_sigma, [&](PolynomialSpan out) {
      centres.resize(out.size(), centre);
      sampler.SampleVartime(random, centres, out);
    });
  }
};

TEST_P(Twin, IsGaussianAtBothEndsOfItsRange) {
  for (const double centre : {0.0, 0.5, -7.3}) EXPECT_LT(TwinZ(centre, 2, 2), kZLimit) << centre;
  EXPECT_LT(TwinZ(0x1p42 + 0.625, 128, 128), kZLimit);
}

TEST_P(Twin, OnePercentTooWideIsCaught) { EXPECT_GT(TwinZ(0.3, 2 * 1.01, 2), kZLimit); }

// Far stricter than a histogram. With one cell, a tenth of these samples take the fallback.
TEST_P(Twin, GivesTheVerySamplesOfATableMadeForEachCentre) {
  const std::vector<double> cycle = {0.5, -0x1p-60, 1 - 0x1p-53, -7.25, 0.1, 0.4, 0x1p42 + 0.625};
  for (const auto& [sigma, cells] : {std::pair{2.0, 1}, {2.0, 256}, {3.7, 3}, {40.0, 1}}) {
    std::vector<double> centres(30'001), twin(centres.size()), single(centres.size());
    for (size_t i = 0; i < centres.size(); ++i) centres[i] = cycle[i % cycle.size()];
    RandomStream random = SeededStream("same");
    TwinCdt(sigma, GetParam(), cells).SampleVartime(random, centres, twin);
    for (size_t first = 0; first < cycle.size(); ++first) {
      random = SeededStream("same");
      ReorderedCdt(sigma, cycle[first]).Sample(random, single);
      for (size_t i = first; i < twin.size(); i += cycle.size()) {
        ASSERT_EQ(twin[i], single[i]) << sigma << " at " << centres[i];
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EachFallback, Twin,
                         testing::Values(TwinFallback::kFull, TwinFallback::kLazy,
                                         TwinFallback::kTaylor));

TEST(TwinCdt, RefusesWhatIsOutsideItsRange) {
  EXPECT_DEATH(TwinCdt(1.99, TwinFallback::kFull, 4), "outside \\[2, 128\\]");
  EXPECT_DEATH(TwinCdt(129, TwinFallback::kFull, 4), "outside \\[2, 128\\]");
  EXPECT_DEATH(TwinCdt(2, TwinFallback::kFull, 0), "outside \\[1, 256\\]");
  RandomStream random = SeededStream("range");
  std::vector<double> centres = {NAN}, out(1);
  EXPECT_DEATH(TwinCdt(2, TwinFallback::kFull, 4).SampleVartime(random, centres, out),
               "centre is not below");
}

}  // namespace
}  // namespace latte
