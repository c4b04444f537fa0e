#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "core/trapdoor/gadget/coset_sampler.h"
#include "core/trapdoor/gadget/preimage_sampler.h"
#include "tests/core/sampler/distribution.h"

namespace latte::gadget {
namespace {

struct Shape {
  size_t degree;
  uint64_t modulus;
  size_t digits;
};

class Gadget : public testing::TestWithParam<Shape> {
 protected:
  Gadget() { row_.insert(row_.begin(), a_); }

  void ExpectShortPreimage(const PolynomialRow& x, const Polynomial& target) {
    ASSERT_EQ(x.size(), parameters_.digits() + 2);
    EXPECT_EQ(ring_.Syndrome(x, ViewsOf(row_)), target);
    const double size = x.size() * ring_.degree();
    EXPECT_NEAR(std::sqrt(SquaredNorm(x) / size) / parameters_.preimage_sigma(), 1,
                6 / std::sqrt(2 * size));
  }

  const Ring& ring_ = Ring::Get(GetParam().degree, GetParam().modulus);
  const Parameters parameters_{ring_, GetParam().digits};
  RandomStream random_ = SeededStream("gadget");
  const TrapdoorColumns columns_ = GenerateTrapdoor(parameters_, random_);
  const Polynomial a_ = ring_.UniformVartime(random_);
  PolynomialRow row_ = PublicRow(parameters_, columns_, a_);
  const PreimageSampler sampler_{Trapdoor::Create(parameters_, columns_).value(), a_};
};

TEST_P(Gadget, CosetSamplesSumToTheTarget) {
  const Polynomial target = ring_.UniformVartime(random_);
  const PolynomialRow z = SampleCoset(parameters_, target, random_);
  for (size_t i = 0; i < target.size(); ++i) {
    int64_t sum = 0;
    for (size_t j = z.size(); j-- > 0;)
      sum = sum * std::lround(parameters_.base()) + std::lround(z[j][i]);
    ASSERT_EQ((sum - std::llround(target[i])) % static_cast<int64_t>(ring_.modulus()), 0);
  }
}

TEST_P(Gadget, PreimagesAreShortAndReachTheirTarget) {
  const size_t degree = ring_.degree();
  for (const Polynomial& target :
       {Polynomial(degree), Polynomial(degree, (ring_.modulus() - 1.0) / 2),
        ring_.UniformVartime(random_)}) {
    ExpectShortPreimage(sampler_.Sample(target, random_), target);
  }
}

TEST_P(Gadget, ABatchKeepsItsOrderOnAnyNumberOfThreads) {
  PolynomialRow targets(5);
  for (Polynomial& target : targets) target = ring_.UniformVartime(random_);
  for (const size_t threads : {1, 3, 64}) {
    const std::vector<PolynomialRow> preimages = sampler_.SampleBatch(targets, threads);
    ASSERT_EQ(preimages.size(), targets.size());
    for (size_t i = 0; i < targets.size(); ++i) ExpectShortPreimage(preimages[i], targets[i]);
  }
  EXPECT_TRUE(sampler_.SampleBatch({}, 4).empty());
}

TEST_P(Gadget, ThreadsShareNoRandomness) {
  const auto preimages = sampler_.SampleBatch(PolynomialRow(8, a_), 4);
  EXPECT_EQ(std::set(preimages.begin(), preimages.end()).size(), preimages.size());
}

// Constant e_0 and r_0 give T T* the eigenvalue e_0^2 + r_0^2 at every root.
TEST_P(Gadget, TheSpectralBoundIsEnforcedOnBothRowsTogether) {
  const Polynomial zero(ring_.degree());
  const auto accepts = [&](double e_share, double r_share) {
    TrapdoorColumns columns(parameters_.digits(), {zero, zero});
    columns[0][0][0] = std::sqrt(e_share * parameters_.spectral_bound());
    columns[0][1][0] = std::sqrt(r_share * parameters_.spectral_bound());
    return Trapdoor::Create(parameters_, columns).has_value();
  };
  EXPECT_TRUE(accepts(0.49, 0.5));
  EXPECT_FALSE(accepts(0.51, 0.5));
  EXPECT_FALSE(accepts(1.01, 0));
  EXPECT_FALSE(accepts(0, 1.01));
}

// The paper's first two sets, a 38-bit modulus, and a large base.
INSTANTIATE_TEST_SUITE_P(Shapes, Gadget,
                         testing::Values(Shape{512, 16'760'833, 24}, Shape{1024, 134'215'681, 27},
                                         Shape{2048, 274'810'798'081, 38},
                                         Shape{2048, 274'810'798'081, 5}));

TEST(GadgetParameters, RefuseTooFewOrTooManyDigits) {
  const Ring& ring = Ring::Get(512, 16'760'833);
  EXPECT_DEATH(Parameters(ring, 2), "use more digits");
  EXPECT_DEATH(Parameters(ring, 25), "as many as the modulus has bits");
}

}  // namespace
}  // namespace latte::gadget
