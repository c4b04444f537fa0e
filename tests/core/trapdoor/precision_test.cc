// Replays real Extracts at 300 bits. LATTE_BASES sets the number of bases for each set and level.
#include <gtest/gtest.h>

#include <cmath>

#include "core/schemes/latte/public_key_values.h"
#include "core/schemes/latte/trapdoor.h"
#include "tests/core/sampler/distribution.h"
#include "tests/core/trapdoor/exact_replay.h"

namespace latte {
namespace {

constexpr double kCentreBound = 0x1p-46, kSigmaBound = 0x1p-50;
constexpr int kKeysPerBasis = 2;

struct Manager {
  Manager(const ParameterSet& set, size_t level, RandomStream& random)
      : sigma(set.sigma[level - 1]),
        a(RingOf(set).UniformVartime(random)),
        b(RingOf(set).UniformVartime(random)) {
    const NtruTrapdoor root = GenerateRootTrapdoor(set, random);
    basis = root.basis;
    trapdoor = Trapdoor::Create(set, {root.h}, basis).value();
    if (level == 1) return;
    DelegationCost cost;
    const Polynomial department = RingOf(set).UniformVartime(random);
    basis = trapdoor->Delegate(department, cost).value();
    trapdoor = Trapdoor::Create(set, {root.h, department}, basis).value();
  }

  double sigma;
  Polynomial a, b;
  Basis basis;
  std::optional<Trapdoor> trapdoor;
};

// The worst error of a centre, in units of its leaf's sigma.
template <typename Offsets>
long double CentreError(const Offsets& offsets, const ExactReplay& exact,
                        const PolynomialRow& key) {
  const ExactReplay::Table expected = exact.Offsets(key);
  long double worst = 0;
  for (size_t row = 0; row < expected.size(); ++row) {
    const std::vector<long double>& sigmas = exact.leaf_sigmas()[row];
    for (size_t i = 0; i < expected[row].size(); ++i) {
      worst =
          std::max(worst, std::abs(offsets[row][i] - expected[row][i]) / sigmas[i % sigmas.size()]);
    }
  }
  return worst;
}

// The worst relative error of a leaf's sigma, given by `sigma_of(row, leaf)`.
template <typename SigmaOf>
long double SigmaError(SigmaOf sigma_of, const ExactReplay& exact) {
  long double worst = 0;
  for (size_t row = 0; row < exact.leaf_sigmas().size(); ++row) {
    for (size_t leaf = 0; leaf < exact.leaf_sigmas()[row].size(); ++leaf) {
      worst = std::max(worst, std::abs(sigma_of(row, leaf) / exact.leaf_sigmas()[row][leaf] - 1));
    }
  }
  return worst;
}

void ExpectPrecise(const ParameterSet& set, size_t level) {
  const char* bases = secure_getenv("LATTE_BASES");
  RandomStream random = SeededStream(set.name);
  long double centre_error = 0, sigma_error = 0;
  for (int left = bases != nullptr ? std::stoi(bases) : 1; left > 0; --left) {
    const Manager manager(set, level, random);
    const ExactReplay exact(manager.basis, manager.sigma, 300);
    const auto sigma_of = [&](size_t row, size_t leaf) {
      return std::sqrt(0.5L / manager.trapdoor->preimages().tree(row).view().Leaf(leaf).precision);
    };
    sigma_error = std::max(sigma_error, SigmaError(sigma_of, exact));
    for (int i = 0; i < kKeysPerBasis; ++i) {
      PolynomialRow offsets;
      const PolynomialRow key = manager.trapdoor->Sample(manager.a, manager.b, random, &offsets);
      centre_error = std::max(centre_error, CentreError(offsets, exact, key));
    }
  }
  std::cout << set.name << " level " << level << ": log2 centre error " << std::log2(centre_error)
            << ", log2 sigma error " << std::log2(sigma_error) << '\n';
  EXPECT_LT(centre_error, kCentreBound);
  EXPECT_LT(sigma_error, kSigmaBound);
}

TEST(Precision, CentresAndSigmasMatchThreeHundredBits) {
  for (const ParameterSet& set : AllParameterSets()) {
    for (size_t level = 1; level <= set.max_level; ++level) ExpectPrecise(set, level);
  }
}

TEST(Precision, PlainDoubleArithmeticIsCaught) {
  RandomStream random = SeededStream("planted");
  const Manager manager(*FindParameterSet("latte-3").value(), 2, random);
  const PolynomialRow key = manager.trapdoor->Sample(manager.a, manager.b, random);
  ExactReplay::Table offsets, sigmas;
  {
    const ExactReplay rough(manager.basis, manager.sigma, 53);
    offsets = rough.Offsets(key);
    sigmas = rough.leaf_sigmas();
  }
  const ExactReplay exact(manager.basis, manager.sigma, 300);
  EXPECT_GT(CentreError(offsets, exact, key), kCentreBound);
  EXPECT_GT(SigmaError([&](size_t row, size_t leaf) { return sigmas[row][leaf]; }, exact),
            kSigmaBound);
}

}  // namespace
}  // namespace latte
