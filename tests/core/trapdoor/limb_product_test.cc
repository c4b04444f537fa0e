#include "core/trapdoor/limb_product.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/ring/fft.h"
#include "tests/core/sampler/distribution.h"

namespace latte {
namespace {

constexpr size_t kN = kMaxDegree;
constexpr double kBound = 0x1p-49;

Polynomial Uniform(RandomStream& random, double width) {
  Polynomial a(kN);
  for (double& x : a) x = (static_cast<double>(random.Next64() >> 11) * 0x1p-53 - 0.5) * width;
  return a;
}

Polynomial InLeafOrder(PolynomialView a) {
  Polynomial leaves(a.size());
  ToLeafOrder(a, leaves);
  return leaves;
}

// The worst error modulo 1, over some coefficients of a product, against exact arithmetic.
double WorstError(double sigma, size_t limbs) {
  RandomStream random = SeededStream("limbs");
  const Polynomial factor = Uniform(random, 1), fractions = Uniform(random, 1);
  Polynomial integers = Uniform(random, sigma * std::sqrt(12.0));
  for (double& x : integers) x = std::round(x);

  Polynomial sum, high(kN), low(kN);
  LimbFactor(limbs, WideSpectrumOf(factor))
      .Accumulate(LimbSpectra(limbs, InLeafOrder(fractions), InLeafOrder(integers)), sum);
  FinishProducts(sum);
  FromLeafOrder(PolynomialView(sum).first(kN), high);
  FromLeafOrder(PolynomialView(sum).last(kN), low);

  constexpr int kBits = 256;
  double worst = 0;
  for (size_t i = 0; i < kN; i += 31) {
    mpf_class error = mpf_class(high[i], kBits) + low[i];
    for (size_t j = 0; j < kN; ++j) {
      const double coefficient = j <= i ? factor[i - j] : -factor[kN + i - j];
      error -= (mpf_class(fractions[j], kBits) - integers[j]) * coefficient;
    }
    error -= floor(error + 0.5);
    worst = std::max(worst, std::abs(error.get_d()));
  }
  return worst;
}

TEST(LimbProduct, IsPreciseAtTheWidestSigmaOfEachNumberOfLimbs) {
  for (const double sigma : {1.65, 0x1.fp9, 0x1p10, 0x1.fp25, 0x1p26, 0x1.4p39}) {
    EXPECT_LT(WorstError(sigma, LimbsFor(sigma)), kBound) << sigma;
  }
}

TEST(LimbProduct, OneLimbTooFewIsCaught) {
  for (const double sigma : {1.65, 0x1.4p39}) {
    EXPECT_GT(WorstError(sigma, LimbsFor(sigma) - 1), kBound) << sigma;
  }
}

}  // namespace
}  // namespace latte
