#include "tests/core/sampler/distribution.h"

#include <gtest/gtest.h>

#include <cmath>
#include <iostream>

#include "core/ring/fft.h"
#include "core/ring/packing.h"
#include "core/schemes/ntru_plus_sign/arithmetic.h"
#include "core/schemes/ntru_plus_sign/sign.h"
#include "core/schemes/ntru_plus_sign/verify.h"

namespace latte::ntru_plus_sign {
namespace {

double BinomialZ(double hits, double trials, double chance) {
  return std::abs(hits - trials * chance) / std::sqrt(trials * chance * (1 - chance));
}

double Dot(const Polynomial& a, const Polynomial& b) {
  double sum = 0;
  const double *x = a.data(), *y = b.data();
  for (size_t i = 0, n = a.size(); i < n; ++i) sum += x[i] * y[i];
  return sum;
}

// Projects (z1, 2^d h), which is z up to rounding, on the secret shift Sc and on its two halves.
// That is the one direction in which rejection sampling has anything to hide.
class ShiftFit {
 public:
  ShiftFit(const Parameters& set, const KeyPair& key) : set_(set), key_(key) {}

  void Add(const Signature& signature) {
    const Polynomial c = SpectrumOf(ExpandChallenge(set_, signature.challenge_seed));
    const Polynomial v1 = ExactProduct(key_.s1_spectrum, c), v2 = ExactProduct(key_.s2_spectrum, c);
    const double variance = set_.sigma * set_.sigma, rounding = (set_.step() * set_.step() - 1) / 6;
    const double first = Dot(signature.z1, v1), second = Dot(signature.hint, v2) * set_.step();
    const double first_variance = variance * SquaredNorm(v1);
    const double second_variance = (variance + rounding) * SquaredNorm(v2);
    Record(0, first / std::sqrt(first_variance));
    Record(1, second / std::sqrt(second_variance));
    Record(2, (first + second) / std::sqrt(first_variance + second_variance));
    ++count_;
  }

  double WorstZ() const {
    double worst = 0;
    for (size_t i = 0; i < 3; ++i) {
      worst = std::max({worst, std::abs(sums_[i]) / std::sqrt(count_),
                        std::abs(ChiSquareZ(squares_[i], count_))});
    }
    return worst;
  }

 private:
  void Record(size_t i, double deviate) {
    sums_[i] += deviate;
    squares_[i] += deviate * deviate;
  }

  const Parameters& set_;
  const KeyPair& key_;
  size_t count_ = 0;
  double sums_[3] = {}, squares_[3] = {};
};

// Table 3.
struct Published {
  const Parameters* set;
  double rejection_repetitions;
  double equality_repetitions;
  double total_repetitions;
};

class Distribution : public testing::TestWithParam<Published> {
 protected:
  const Parameters& set_ = *GetParam().set;
  const KeyPair pair_ = *DecodeSecretKey(set_, GenerateKey(set_));
  const ExpandedKey key_{set_, pair_};
  const MessageDigest message_ = HashMessage(set_, key_.public_key(), {});
  const size_t attempts_ = SampleCount() / 40;
  RandomStream random_ = SeededStream("attempts");
};

TEST_P(Distribution, RepetitionRatesAreThePapers) {
  double kept = 0, same = 0, both = 0, released = 0;
  for (size_t i = 0; i < attempts_; ++i) {
    const Attempt attempt = key_.Try(message_, random_);
    const std::optional<Bytes> signature = key_.Release(attempt);
    kept += attempt.kept;
    same += attempt.same_high_bits;
    both += attempt.kept & attempt.same_high_bits;
    if (!signature.has_value()) continue;
    ++released;
    ASSERT_TRUE(attempt.kept == 1 && attempt.same_high_bits == 1);
    ASSERT_TRUE(Verify(set_, key_.public_key(), {}, *signature));
  }
  std::cout << set_.name << " repetitions: rejection " << attempts_ / kept << ", equality "
            << attempts_ / same << ", both " << attempts_ / both << ", with the bounds and packing "
            << attempts_ / released << "\n";
  EXPECT_LT(BinomialZ(kept, attempts_, 1 / GetParam().rejection_repetitions), kZLimit);
  EXPECT_LT(BinomialZ(same, attempts_, 1 / GetParam().equality_repetitions), kZLimit);
  EXPECT_LT(BinomialZ(both, attempts_, 1 / GetParam().total_repetitions), kZLimit);
  EXPECT_GT(released, 0.975 * both);
}

TEST_P(Distribution, AShiftBoundThatIsTenPercentOffChangesTheRate) {
  Parameters faulty = set_;
  faulty.max_shift *= 1.1;
  const ExpandedKey key(faulty, pair_);
  const size_t attempts = attempts_ / 3;
  double kept = 0;
  for (size_t i = 0; i < attempts; ++i) kept += key.Try(message_, random_).kept;
  EXPECT_GT(BinomialZ(kept, attempts, 1 / GetParam().rejection_repetitions), kZLimit);
}

TEST_P(Distribution, KeptAttemptsAreGaussianAndHideTheShift) {
  GaussianFit coefficients(0, set_.sigma), too_narrow(0, set_.sigma * 0.99);
  ShiftFit shifts(set_, pair_);
  for (size_t i = 0; i < attempts_; ++i) {
    const Attempt attempt = key_.Try(message_, random_);
    if ((attempt.kept & attempt.same_high_bits) == 0) continue;
    coefficients.Add(attempt.signature.z1);
    too_narrow.Add(attempt.signature.z1);
    shifts.Add(attempt.signature);
  }
  EXPECT_LT(coefficients.WorstZ(), kZLimit);
  EXPECT_LT(shifts.WorstZ(), kZLimit);
  EXPECT_GT(too_narrow.WorstZ(), kZLimit);
}

// Such signatures all verify.
TEST_P(Distribution, SkippingRejectionSamplingIsCaught) {
  ShiftFit shifts(set_, pair_);
  for (int i = 0; i < 1000; ++i) shifts.Add(key_.Try(message_, random_).signature);
  EXPECT_GT(shifts.WorstZ(), kZLimit);
}

TEST_P(Distribution, ChallengesHaveWeightTauAtUniformPositions) {
  constexpr int kChallenges = 4000;
  std::vector<double> counts(set_.degree);
  Digest seed;
  for (int i = 0; i < kChallenges; ++i) {
    random_.Fill(seed.data(), seed.size());
    const Polynomial c = ExpandChallenge(set_, seed);
    ASSERT_EQ(SquaredNorm(c), set_.challenge_weight);
    for (size_t j = 0; j < set_.degree; ++j) counts[j] += c[j];
  }
  const auto z = [&] {
    const double chance = static_cast<double>(set_.challenge_weight) / set_.degree;
    double statistic = 0;
    for (const double count : counts)
      statistic += std::pow(BinomialZ(count, kChallenges, chance), 2);
    return ChiSquareZ(statistic, set_.degree - 1);
  };
  EXPECT_LT(z(), kZLimit);
  // As if Floyd's sampling never fell back on the last position.
  for (int j = 1; j <= set_.challenge_weight; ++j)
    counts[set_.degree - j] *= static_cast<double>(j) / set_.challenge_weight;
  EXPECT_GT(z(), kZLimit);
}

TEST_P(Distribution, KeyCandidatesAreBinomialAndAQuarterPass) {
  constexpr int kCandidates = 4000;
  double accepted = 0, non_zero = 0, sum = 0;
  const Polynomial ones(2 * set_.degree, 1);
  for (int i = 0; i < kCandidates; ++i) {
    const SecretBytes candidate = SampleKeyCandidate(set_, random_);
    accepted += DecodeSecretKey(set_, candidate).has_value();
    ByteView fields = candidate;
    const Polynomial f_and_g = UnpackIntegers(2 * set_.degree, 2, fields);
    non_zero += SquaredNorm(f_and_g);
    sum += Dot(f_and_g, ones);
  }
  std::cout << set_.name << " key acceptance: " << accepted / kCandidates << "\n";
  EXPECT_LT(BinomialZ(accepted, kCandidates, 0.25), kZLimit);
  EXPECT_LT(BinomialZ(non_zero, kCandidates * ones.size(), 0.5), kZLimit);
  EXPECT_LT(BinomialZ((non_zero + sum) / 2, non_zero, 0.5), kZLimit);
}

INSTANTIATE_TEST_SUITE_P(BothSets, Distribution,
                         testing::Values(Published{&kNtruPlusSign512, 3.25, 1.17, 3.80},
                                         Published{&kNtruPlusSign1024, 4.28, 1.15, 4.92}));

}  // namespace
}  // namespace latte::ntru_plus_sign
