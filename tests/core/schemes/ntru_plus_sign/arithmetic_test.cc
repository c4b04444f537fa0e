#include "core/schemes/ntru_plus_sign/arithmetic.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/ring/fft.h"
#include "core/schemes/ntru_plus_sign/sign.h"
#include "tests/core/ring/schoolbook.h"
#include "tests/core/sampler/distribution.h"

namespace latte::ntru_plus_sign {
namespace {

class Arithmetic : public testing::TestWithParam<const Parameters*> {
 protected:
  Polynomial Uniform(int limit) { return RandomPolynomial(random_, set_.degree, limit); }

  const Parameters& set_ = *GetParam();
  const int q_ = set_.modulus;
  RandomStream random_ = SeededStream("arithmetic");
};

TEST_P(Arithmetic, ProductsAreExactUpToTheLargestCoefficients) {
  const Polynomial largest(set_.degree, 4095);
  for (const Polynomial& a : {largest, Uniform(4095)}) {
    const ExactPolynomial exact = SchoolbookProduct(a, largest);
    EXPECT_EQ(ExactProduct(SpectrumOf(a), SpectrumOf(largest)),
              Polynomial(exact.begin(), exact.end()));
  }
}

TEST_P(Arithmetic, HighBitsFollowTheDefinitionForEveryResidue) {
  const int step = 1 << set_.dropped_bits;
  for (const int64_t multiple : {-3'000'000, -1, 0, 3'000'000}) {
    Polynomial x(8192);
    std::iota(x.begin(), x.end(), static_cast<double>(multiple * q_));
    const Polynomial high = Map(HighBits(set_), x);
    for (int i = 0; i < 8192; ++i) {
      ASSERT_EQ(high[i], (i % q_ + step / 2) / step % ((q_ - 1) / step)) << x[i];
    }
  }
}

TEST_P(Arithmetic, InvertsUnitsAndRefusesDivisorsOfZero) {
  Polynomial one(set_.degree);
  one[0] = 1;
  const Polynomial unit = Uniform(q_ / 2);
  EXPECT_EQ(ProductModQ(unit, InverseModQ(unit, q_).value(), q_), one);

  // x^(n/2) - i divides x^n + 1, where i is a square root of -1.
  int i = 1;
  while (i * i % q_ != q_ - 1) ++i;
  Polynomial factor(set_.degree);
  factor[0] = -i;
  factor[set_.degree / 2] = 1;
  EXPECT_EQ(InverseModQ(ProductModQ(unit, factor, q_), q_), std::nullopt);
  EXPECT_EQ(InverseModQ(Polynomial(set_.degree), q_), std::nullopt);
}

TEST_P(Arithmetic, WorstCaseWeightIsTheLemmasSortedSum) {
  const size_t n = set_.degree, tau = set_.challenge_weight;
  Polynomial flat(n);
  flat[0] = 1;
  for (const Polynomial& g : {Uniform(1), Uniform(1), flat, Polynomial(n, -2)}) {
    const Polynomial s1 = SpectrumOf(g), s2 = SpectrumOf(g == flat ? flat : Uniform(1));
    std::vector<double> values;
    for (size_t j = 0; j < n / 2; ++j) {
      values.insert(values.end(), 2,
                    SquaredMagnitude(AsComplex(s1).Get<double>(j)) +
                        SquaredMagnitude(AsComplex(s2).Get<double>(j)));
    }
    std::ranges::sort(values, std::greater());
    const size_t m = n / tau;
    const double sum = tau * std::accumulate(&values[0], &values[m], 0.0) + n % tau * values[m];
    EXPECT_NEAR(WorstCaseWeight(tau, s1, s2), sum, 1e-6 * n * tau);
  }
  EXPECT_LE(set_.gamma * std::sqrt(tau), set_.max_shift);
}

TEST_P(Arithmetic, TheChanceOfKeepingIsThePapersToFortyFourBits) {
  const long double variance = set_.sigma * set_.sigma, limit = set_.max_shift * set_.max_shift;
  for (const double v_squared : {0.0, 12'345.0, static_cast<double>(limit)}) {
    for (const double z_dot_v : {0.0, 1.0, -7'777.0, 100'001.0, -1'234'567.0}) {
      const auto chance = static_cast<double>(
          1 / (std::exp(limit / 2 / variance) * std::exp(-v_squared / 2 / variance) *
               std::cosh(z_dot_v / variance)));
      EXPECT_EQ(IsKept(set_, v_squared, z_dot_v, chance * (1 - 0x1p-44)), 1);
      EXPECT_EQ(IsKept(set_, v_squared, z_dot_v, chance * (1 + 0x1p-44)), 0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(BothSets, Arithmetic,
                         testing::Values(&kNtruPlusSign512, &kNtruPlusSign1024));

}  // namespace
}  // namespace latte::ntru_plus_sign
