// A faulty sampler still gives short preimages that verify, while it leaks the trapdoor. Only
// these tests can see that, so each also shows that it catches such a fault.
#include <gtest/gtest.h>

#include "core/trapdoor/gadget/combine.h"
#include "core/trapdoor/gadget/coset_sampler.h"
#include "core/trapdoor/gadget/preimage_sampler.h"
#include "tests/core/sampler/distribution.h"
#include "tests/core/trapdoor/gadget/moments.h"

namespace latte::gadget {
namespace {

struct Shape {
  uint64_t modulus;
  size_t digits;
};

class Covariance : public testing::TestWithParam<Shape> {
 protected:
  // A leak takes about as many preimages to see at any degree, so the quick run uses the least.
  static size_t Degree() { return SampleCount() > 10'000'000 ? 1024 : 32; }
  static size_t Rows() { return SampleCount() / Degree(); }

  template <typename Draw>
  Moments Measure(double s, double c, Draw draw) {
    Moments moments(columns_, s, c);
    for (size_t i = 0; i < Rows(); ++i) moments.Add(draw());
    return moments;
  }

  static PolynomialRow RowOf(Perturbation p) {
    p.bottom.insert(p.bottom.begin(), p.top.begin(), p.top.end());
    return std::move(p.bottom);
  }

  // x + (T; I) z, for a spherical z.
  PolynomialRow AddCoset(PolynomialRow x) {
    PolynomialRow z = SampleCoset(parameters_, ring_.UniformVartime(random_), random_);
    const PolynomialPair image = trapdoor_.Times(z);
    z.insert(z.begin(), image.begin(), image.end());
    for (size_t i = 0; i < x.size(); ++i) AddMultiple(1, z[i], x[i]);
    return x;
  }

  const Ring& ring_ = Ring::Get(Degree(), GetParam().modulus);
  const Parameters parameters_{ring_, GetParam().digits};
  const double s_ = parameters_.preimage_sigma(), c_ = parameters_.coset_sigma();
  RandomStream random_ = SeededStream("covariance");
  const TrapdoorColumns columns_ = GenerateTrapdoor(parameters_, random_);
  const Trapdoor trapdoor_ = Trapdoor::Create(parameters_, columns_).value();
};

// Each coefficient has its own coset, among them the extreme ones.
TEST_P(Covariance, CosetSamplesAreSphericalForAFixedTarget) {
  Polynomial target = ring_.UniformVartime(random_);
  const double half = (ring_.modulus() - 1.0) / 2;
  std::ranges::copy(std::array{0.0, 1.0, -1.0, half, -half}, target.begin());
  Moments moments({}, c_, 0), too_wide({}, c_ / 1.01, 0);
  for (size_t i = 0; i < Rows() / 4; ++i) {
    const PolynomialRow z = SampleCoset(parameters_, target, random_);
    moments.Add(z);
    too_wide.Add(z);
  }
  EXPECT_LT(moments.WorstEntryZ(), kZLimit);
  EXPECT_LT(moments.TraceZ(), kZLimit);
  EXPECT_GT(too_wide.TraceZ(), kZLimit);
}

TEST_P(Covariance, EachDigitIsGaussianForUniformTargets) {
  std::vector<GaussianFit> fits(parameters_.digits(), GaussianFit(0, c_));
  for (size_t i = 0; i < Rows() / 4; ++i) {
    const PolynomialRow z = SampleCoset(parameters_, ring_.UniformVartime(random_), random_);
    for (size_t digit = 0; digit < z.size(); ++digit) fits[digit].Add(z[digit]);
  }
  for (const GaussianFit& fit : fits) EXPECT_LT(fit.WorstZ(), kZLimit);
}

TEST_P(Covariance, PerturbationsComplementTheTrapdoor) {
  const PerturbationSampler sampler(trapdoor_);
  const Moments moments = Measure(s_, c_, [&] { return RowOf(sampler.Sample(random_)); });
  EXPECT_LT(moments.WorstEntryZ(), kZLimit);
  EXPECT_LT(moments.TraceZ(), kZLimit);
  EXPECT_LT(moments.TrapdoorZ(), kZLimit);
}

TEST_P(Covariance, PreimagesAreSphericalAndUncorrelatedWithTheTrapdoor) {
  const PreimageSampler sampler(trapdoor_, ring_.UniformVartime(random_));
  const Polynomial target = ring_.UniformVartime(random_);
  std::vector<GaussianFit> fits(parameters_.digits() + 2, GaussianFit(0, s_));
  const Moments moments = Measure(s_, 0, [&] {
    const PolynomialRow x = sampler.Sample(target, random_);
    for (size_t i = 0; i < x.size(); ++i) fits[i].Add(x[i]);
    return x;
  });
  EXPECT_LT(moments.WorstEntryZ(), kZLimit);
  EXPECT_LT(moments.TraceZ(), kZLimit);
  EXPECT_LT(moments.TrapdoorZ(), kZLimit);
  for (const GaussianFit& fit : fits) EXPECT_LT(fit.WorstZ(), kZLimit);
}

// Base 2, as in the paper, and the bases of the signature scheme.
INSTANTIATE_TEST_SUITE_P(Bases, Covariance,
                         testing::Values(Shape{12'289, 14}, Shape{1'038'337, 5},
                                         Shape{16'760'833, 4}));

class PlantedFault : public Covariance {};

TEST_P(PlantedFault, APerturbationForAnotherTrapdoorIsCaught) {
  const PerturbationSampler sampler(
      Trapdoor::Create(parameters_, GenerateTrapdoor(parameters_, random_)).value());
  const Moments moments = Measure(s_, 0, [&] { return AddCoset(RowOf(sampler.Sample(random_))); });
  EXPECT_GT(moments.WorstEntryZ(), kZLimit);
  EXPECT_GT(moments.TrapdoorZ(), kZLimit);
}

// The sign as Algorithm 4 prints it. Every width stays right, and only the correlation shows.
TEST_P(PlantedFault, ACentreOfTheWrongSignIsCaught) {
  const PerturbationSampler sampler(trapdoor_);
  const Moments moments = Measure(s_, 0, [&] {
    Perturbation p = sampler.Sample(random_);
    for (const size_t row : {0, 1})
      AddMultiple(2 * c_ * c_ / (s_ * s_ - c_ * c_), p.image[row], p.top[row]);
    return AddCoset(RowOf(std::move(p)));
  });
  EXPECT_LT(moments.TraceZ(), kZLimit);
  EXPECT_GT(moments.TrapdoorZ(), kZLimit);
}

INSTANTIATE_TEST_SUITE_P(Bases, PlantedFault, testing::Values(Shape{1'038'337, 5}));

}  // namespace
}  // namespace latte::gadget
