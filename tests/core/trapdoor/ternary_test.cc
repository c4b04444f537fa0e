// NTRUSolve, the tree and ffSampling in the ternary ring, against exact and textbook arithmetic.
// LATTE_BASES sets the number of bases whose precision is measured.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/schemes/falcon/sign.h"
#include "core/trapdoor/big_polynomial.h"
#include "core/trapdoor/ff_sampling.h"
#include "core/trapdoor/ntru_solve.h"
#include "core/trapdoor/preimage_sampler.h"
#include "tests/core/ring/schoolbook.h"
#include "tests/core/sampler/distribution.h"
#include "tests/core/trapdoor/ternary_klein.h"

namespace latte {
namespace {

constexpr const falcon::Parameters& kSet = falcon::kFalcon768;
constexpr size_t kN = kTernaryDegree;

// Whether f G - g F = q over the integers.
bool Solves(PolynomialView f, PolynomialView g, PolynomialView big_f, PolynomialView big_g) {
  ExactPolynomial expected = SchoolbookProduct(g, big_f);
  expected[0] += kSet.modulus();
  return SchoolbookProduct(f, big_g) == expected;
}

// Halves of opposite signs make the largest sums, and the sizes meet every position in a byte.
TEST(TernaryBigPolynomial, TheLargestProductsFitTheirSlots) {
  for (size_t n = 6; n <= kN; n *= 2) {
    for (int bits = 8; bits < 16; ++bits) {
      Polynomial a(n, -std::ldexp(1, bits)), b(n, -256);
      for (size_t i = n / 2; i < n; ++i) a[i] = -1 - a[i];
      for (const Polynomial& factor : {b, Polynomial(n, 255), a}) {
        const BigPolynomial product =
            BigPolynomial::FromIntegers(a) * BigPolynomial::FromIntegers(factor);
        const ExactPolynomial exact = SchoolbookProduct(a, factor);
        for (size_t i = 0; i < n; ++i) ASSERT_EQ(product.LowWord(i), exact[i]) << n << " " << bits;
      }
    }
  }
}

TEST(TernaryNtruSolve, SolvesTheEquationAtEverySize) {
  RandomStream random = SeededStream("ternary solve");
  for (const int bits : {1, 3, 13, 30, 46}) {
    for (int trial = 0; trial < 3; ++trial) {
      const Polynomial f = RandomPolynomial(random, kN, 1ULL << bits),
                       g = RandomPolynomial(random, kN, 1ULL << bits);
      const std::optional<NtruSolution> solution = NtruSolve(f, g, kSet.modulus());
      ASSERT_TRUE(solution.has_value()) << bits;
      EXPECT_TRUE(Solves(f, g, solution->big_f, solution->big_g)) << bits;
    }
  }
}

TEST(TernaryNtruSolve, FindsNothingForZeroOrACommonFactor) {
  RandomStream random = SeededStream("ternary common");
  Polynomial f = RandomPolynomial(random, kN, 5), g = RandomPolynomial(random, kN, 5);
  EXPECT_FALSE(NtruSolve(Polynomial(kN), g, kSet.modulus()).has_value());
  for (double& x : f) x *= 2;
  EXPECT_TRUE(NtruSolve(f, g, kSet.modulus()).has_value());
  for (double& x : g) x *= 2;
  EXPECT_FALSE(NtruSolve(f, g, kSet.modulus()).has_value());
}

// A real key has few leaves at the top of the window, where candidates that are too narrow for the
// coordinate along omega would cut its tails. Here every leaf is there.
TEST(TernaryLeaves, HaveTheirWholeWidthAtTheTopOfTheWindow) {
  const SigmaWindow window{.sigma_min = 1.499, .sigma_max = 1.501};
  Polynomial diagonal(kN);
  std::fill_n(diagonal.begin(), kN / 2, 1);
  const TernaryTree tree(diagonal, 1.5, window);
  ASSERT_EQ(tree.misses_window(), 0);
  const WindowSampler sampler(window);
  RandomStream random = SeededStream("widest leaves");
  // In a spherical a + b omega, each coordinate by itself has this sigma.
  GaussianFit a(0, 1.5 / std::sqrt(0.75)), b = a;
  for (size_t done = 0; done < SampleCount(); done += kN) {
    const Polynomial z = FfSample(tree, sampler, Polynomial(kN), random);
    a.Add(PolynomialView(z).first(kN / 2));
    b.Add(PolynomialView(z).last(kN / 2));
  }
  EXPECT_LT(a.WorstZ(), kZLimit);
  EXPECT_LT(b.WorstZ(), kZLimit);
}

struct Errors {
  // Of a leaf's sigma, relative; and of a centre, in units of its leaf's sigma.
  long double sigma = 0, centre = 0;
};

// Walks twice with `sampler`, and compares every leaf with what `klein` computes for it.
void Compare(const PreimageSampler& sampler, const TernaryKlein& klein, Errors& worst) {
  RandomStream random = RandomStream::FromSystem();
  for (int walk = 0; walk < 2; ++walk) {
    PolynomialRow offsets;
    const PolynomialRow s = sampler.Sample(kSet.ring().UniformVartime(random), random, &offsets);
    const std::vector<long double> expected = klein.Offsets<long double>(s);
    for (size_t i = 0; i < expected.size(); ++i) {
      const size_t row = i / kN, leaf = i % kN / 2, along_omega = i % 2;
      const LdlTree& part = sampler.tree<TernaryTree>(row).child(leaf / kTernaryPartSize);
      const long double precision =
          part.view().Leaf(leaf % kTernaryPartSize).precision * (along_omega != 0 ? 0.75 : 1);
      const long double sigma = kSet.sigma / klein.Length(i);
      const long double miss = offsets[row][along_omega * kN / 2 + leaf] - expected[i];
      worst.sigma = std::max(worst.sigma, std::abs(std::sqrt(0.5L / precision) / sigma - 1));
      worst.centre = std::max(worst.centre, std::abs(miss) / sigma);
    }
  }
}

PreimageSampler SamplerOf(const NtruTrapdoor& trapdoor) {
  const SigmaWindow window{.sigma_min = kSet.sigma_min, .sigma_max = kSet.sigma_max};
  return PreimageSampler::Create(kSet.ring(), std::array{PolynomialView(trapdoor.h)},
                                 trapdoor.basis, kSet.sigma, std::array{window, window})
      .value();
}

// The thesis's section 3.1.3.2 asks for 2^-46.
TEST(TernaryPrecision, EveryLeafMatchesGramSchmidtOnPlainVectors) {
  const char* bases = secure_getenv("LATTE_BASES");
  Errors worst;
  for (int left = bases != nullptr ? std::stoi(bases) : 1; left > 0; --left) {
    NtruTrapdoor trapdoor = DecodeTrapdoor(kSet, GenerateKey(kSet)).value();
    Basis& basis = trapdoor.basis;
    ASSERT_TRUE(Solves(Negated(basis[0][1]), basis[0][0], Negated(basis[1][1]), basis[1][0]));
    const TernaryKlein klein(basis, kSet.modulus());
    Compare(SamplerOf(trapdoor), klein, worst);

    // The comparison notices another key's tree.
    Errors planted;
    Compare(SamplerOf(DecodeTrapdoor(kSet, GenerateKey(kSet)).value()), klein, planted);
    EXPECT_GT(std::min(planted.sigma, planted.centre), 0.01);
  }
  std::cout << "log2 centre error " << std::log2(worst.centre) << ", log2 sigma error "
            << std::log2(worst.sigma) << '\n';
  EXPECT_LT(worst.centre, 0x1p-46);
  EXPECT_LT(worst.sigma, 0x1p-50);
}

}  // namespace
}  // namespace latte
