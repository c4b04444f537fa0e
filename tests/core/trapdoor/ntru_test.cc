#include "core/trapdoor/ntru.h"

#include <gtest/gtest.h>

#include "core/ring/fft.h"
#include "core/sampler/centred_sampler.h"
#include "core/trapdoor/big_polynomial.h"
#include "core/trapdoor/gram_schmidt.h"
#include "core/trapdoor/length_reduction.h"
#include "core/trapdoor/ntru_solve.h"
#include "tests/core/ring/schoolbook.h"
#include "tests/core/sampler/distribution.h"

namespace latte {
namespace {

constexpr uint64_t kQ = (1ULL << 38) - (1ULL << 26) + 1;

// Whether a d - b c = q.
bool HasDeterminant(PolynomialView a, PolynomialView b, PolynomialView c, PolynomialView d,
                    uint64_t q) {
  ExactPolynomial left = SchoolbookProduct(a, d);
  left[0] -= q;
  return left == SchoolbookProduct(b, c);
}

// The largest coefficient of the last row's projection on the Gram-Schmidt vector before it.
double LargestShare(const Basis& basis, uint64_t q) {
  const Polynomial share = Orthogonalise(basis, q).lower.back().back();
  return LargestMagnitude(CoefficientsOf(std::span(share).first(share.size() / 2)));
}

TEST(BigPolynomial, MultipliesAndTakesNormsAsTheSchoolbookDoes) {
  RandomStream random = SeededStream("big");
  for (size_t n = 2; n <= 256; n *= 2) {
    for (const int bits : {0, 1, 7, 8, 15, 26}) {
      // The most negative coefficients fill a slot furthest.
      const Polynomial a = RandomPolynomial(random, n, 1ULL << bits),
                       extreme(n, -std::ldexp(1, bits));
      for (const Polynomial& b : {a, extreme, Polynomial(n)}) {
        const BigPolynomial big = BigPolynomial::FromIntegers(b);
        const BigPolynomial product = big * BigPolynomial::FromIntegers(extreme),
                            norm = FieldNorm(big);
        Polynomial mirrored = b;
        for (size_t i = 1; i < n; i += 2) mirrored[i] = -b[i];
        const ExactPolynomial exact = SchoolbookProduct(b, extreme),
                              exact_norm = SchoolbookProduct(b, mirrored);
        for (size_t i = 0; i < n; ++i)
          ASSERT_TRUE(product.LowWord(i) == exact[i]) << n << " " << bits;
        for (size_t i = 0; i < n / 2; ++i)
          ASSERT_TRUE(norm.LowWord(i) == exact_norm[2 * i]) << n << " " << bits;
      }
    }
  }
}

TEST(NtruSolve, SolvesTheEquationAtEveryDegreeAndSize) {
  RandomStream random = SeededStream("solve");
  for (size_t n = kMinDegree; n <= kMaxDegree; n *= 2) {
    for (const int bits : {2, 13, 30, 46}) {
      const uint64_t q = bits == 2 ? 12289 : kQ;
      int solved = 0;
      for (int trial = 0; trial < 40 && solved < (n <= 256 ? 5 : 1); ++trial) {
        const Polynomial f = RandomPolynomial(random, n, 1ULL << bits),
                         g = RandomPolynomial(random, n, 1ULL << bits);
        const std::optional<NtruSolution> solution = NtruSolve(f, g, q);
        if (!solution.has_value()) continue;
        ++solved;
        EXPECT_FALSE(BothResultantsEven(f, g));
        EXPECT_TRUE(HasDeterminant(f, g, solution->big_f, solution->big_g, q)) << n << " " << bits;
      }
      EXPECT_GT(solved, 0);
    }
  }
}

TEST(NtruSolve, FindsNothingWhenFAndGShareAFactor) {
  RandomStream random = SeededStream("common");
  Polynomial f = RandomPolynomial(random, 64, 50), g = RandomPolynomial(random, 64, 50);
  for (double& x : f) x *= 3;
  for (double& x : g) x *= 3;
  EXPECT_FALSE(NtruSolve(f, g, kQ).has_value());
  EXPECT_FALSE(NtruSolve(Polynomial(64), g, kQ).has_value());
}

TEST(Ntru, GeneratesAShortReducedBasisOfItsLattice) {
  RandomStream random = SeededStream("generate");
  const Ring& ring = Ring::Get(512, 12289);
  const double max_norm = 1.17 * std::sqrt(12289);
  const CentredSampler sampler(max_norm / 32);
  for (int trial = 0; trial < 5; ++trial) {
    const auto [basis, h] = GenerateNtruTrapdoor(
        ring, max_norm, [&](PolynomialSpan out) { sampler.Sample(random, out); });
    EXPECT_TRUE(HasDeterminant(basis[0][0], basis[0][1], basis[1][0], basis[1][1], 12289));
    for (const PolynomialRow& row : basis)
      EXPECT_EQ(ring.Syndrome(row, ViewsOf({h})), Polynomial(512));
    EXPECT_LE(SquaredNorm(basis[0]), max_norm * max_norm);
    EXPECT_LE(LargestShare(basis, 12289), 0.5 + 1e-9);
  }
}

TEST(ModNtru, CompletesTwoRowsToAReducedBasis) {
  RandomStream random = SeededStream("complete");
  const size_t n = 256;
  for (int completed = 0; completed < 5;) {
    Basis basis(2);
    for (size_t i = 0; i < 6; ++i) basis[i / 3].push_back(RandomPolynomial(random, n, 1 << 20));
    const std::optional<PolynomialRow> last = CompleteModNtru(basis[0], basis[1], kQ);
    if (!last.has_value()) continue;
    ++completed;
    basis.push_back(*last);
    EXPECT_GT(LargestShare(basis, kQ), 1000);
    ReduceLastRow(basis);
    EXPECT_LE(LargestShare(basis, kQ), 0.5 + 1e-3);
    EXPECT_LT(Orthogonalise(basis, kQ).determinant_error, 1e-3);
  }
}

}  // namespace
}  // namespace latte
