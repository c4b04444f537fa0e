#include "core/schemes/latte/trapdoor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/schemes/latte/public_key_values.h"
#include "tests/core/sampler/distribution.h"

namespace latte {
namespace {

const ParameterSet& Set() { return *FindParameterSet("latte-3").value(); }

// The key's coefficients, and its coordinates along x^i times the basis's first row, must both be
// Gaussian. A sampler that follows the basis fails the second.
double WorstKeyZ(const Trapdoor& trapdoor, const Basis& basis, double sigma) {
  RandomStream random = SeededStream("keys");
  const Ring& ring = RingOf(Set());
  const Polynomial a = ring.UniformVartime(random), b = ring.UniformVartime(random);
  GaussianFit fit(0, sigma);
  double along = 0;
  constexpr int kKeys = 300;
  for (int i = 0; i < kKeys; ++i) {
    const PolynomialRow key = trapdoor.Sample(a, b, random);
    for (const Polynomial& t : key) fit.Add(t);
    double dot = 0;
    for (size_t k = 0; k < basis.size(); ++k)
      dot = std::inner_product(key[k].begin(), key[k].end(), basis[0][k].begin(), dot);
    along += dot * dot / SquaredNorm(basis[0]) / (sigma * sigma);
  }
  return std::max(fit.WorstZ(), std::abs(ChiSquareZ(along, kKeys)));
}

class TrapdoorTest : public testing::Test {
 protected:
  RandomStream random_ = SeededStream("trapdoor");
  const NtruTrapdoor root_ = GenerateRootTrapdoor(Set(), random_);
  const Trapdoor trapdoor_ = Trapdoor::Create(Set(), {root_.h}, root_.basis).value();
  const Polynomial a_ = RingOf(Set()).UniformVartime(random_);
};

TEST_F(TrapdoorTest, KeysAreSphericalAtBothLevels) {
  EXPECT_LT(WorstKeyZ(trapdoor_, root_.basis, Set().sigma[0]), kZLimit);
  DelegationCost cost;
  const Basis basis = trapdoor_.Delegate(a_, cost).value();
  EXPECT_LT(WorstKeyZ(Trapdoor::Create(Set(), {root_.h, a_}, basis).value(), basis, Set().sigma[1]),
            kZLimit);
}

TEST_F(TrapdoorTest, KeysOnePercentTooWideAreCaught) {
  ParameterSet wide = Set();
  wide.sigma[0] *= 1.01;
  EXPECT_GT(WorstKeyZ(Trapdoor::Create(wide, {root_.h}, root_.basis).value(), root_.basis,
                      Set().sigma[0]),
            kZLimit);
}

TEST_F(TrapdoorTest, RefusesABasisWithLeavesOutsideTheirWindow) {
  for (const double factor : {0.9, 1.1}) {
    ParameterSet shifted = Set();
    shifted.sigma[0] *= factor;
    EXPECT_THAT(Trapdoor::Create(shifted, {root_.h}, root_.basis).status().message(),
                testing::HasSubstr("window"));
  }
}

}  // namespace
}  // namespace latte
