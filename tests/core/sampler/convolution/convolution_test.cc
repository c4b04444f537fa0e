#include "core/sampler/convolution/convolution.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/sampler/facct.h"
#include "tests/core/sampler/distribution.h"

namespace latte {
namespace {

using Weights = ConvolutionPlan::Weights;

double ConvolutionZ(double sigma, double claimed_sigma) {
  RandomStream random = SeededStream(std::to_string(sigma));
  const ConvolutionSampler sampler(sigma);
  return WorstGaussianZ(0, claimed_sigma, [&](PolynomialSpan out) { sampler.Sample(random, out); });
}

TEST(ConvolutionPlan, IsThePapersForBliss) {
  const ConvolutionPlan plan = ConvolutionPlan::For(FacctSampler::SigmaFor(254));
  EXPECT_THAT(plan.levels, testing::ElementsAre(Weights{8, 9}, Weights{1, 3}));
  EXPECT_NEAR(plan.base_sigma, 5.67, 0.005);
}

TEST(ConvolutionPlan, ReachesEverySigmaFromASmallBase) {
  for (int step = 3 * 16; step <= 20 * 16; ++step) {
    const double sigma = std::exp2(step / 16.0);
    const ConvolutionPlan plan = ConvolutionPlan::For(sigma);
    double reached = plan.base_sigma;
    for (const Weights level : plan.levels) reached *= std::hypot(level.first, level.second);
    EXPECT_NEAR(reached / sigma, 1, 0x1p-50);
    EXPECT_LT(plan.base_sigma, 10) << sigma;
  }
}

// One, two and three levels.
TEST(Convolution, IsGaussianAcrossItsRange) {
  for (const double sigma : {8.0, 215.0, 0x1p20})
    EXPECT_LT(ConvolutionZ(sigma, sigma), kZLimit) << sigma;
}

TEST(Convolution, OnePercentTooWideIsCaught) { EXPECT_GT(ConvolutionZ(215 * 1.01, 215), kZLimit); }

TEST(Convolution, FillsExactlyWhatItIsGiven) {
  RandomStream random = SeededStream("lengths");
  for (const size_t size : {0, 1, 127, 129}) {
    std::vector<double> out(size + 1, 0.5);
    ConvolutionSampler(215).Sample(random, PolynomialSpan(out).first(size));
    EXPECT_EQ(std::ranges::find(out, 0.5) - out.begin(), size);
  }
}

TEST(Convolution, RefusesASigmaOutsideItsRange) {
  for (const double sigma : {7.9, 0x1.01p20, double{NAN}}) {
    EXPECT_DEATH(ConvolutionSampler{sigma}, "outside \\[8, 2\\^20\\]");
  }
}

}  // namespace
}  // namespace latte
