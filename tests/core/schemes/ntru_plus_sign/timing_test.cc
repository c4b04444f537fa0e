#include "tests/constant_time/timing.h"

#include <gtest/gtest.h>

#include "core/schemes/ntru_plus_sign/sign.h"

namespace latte::ntru_plus_sign {
namespace {

// Signs with a real key against a key of zeros, which shifts nothing and has the fastest numbers.
double KeyLeak(const Parameters& real_set, const Parameters& zero_set) {
  const KeyPair real = *DecodeSecretKey(real_set, GenerateKey(real_set));
  Parameters set = real_set;
  std::optional<ExpandedKey> key;
  const auto prepare = [&](int side) {
    KeyPair pair = real;
    for (double& value : pair.s1_spectrum) value *= side;
    for (double& value : pair.s2_spectrum) value *= side;
    set.max_shift = side * real_set.max_shift + (1 - side) * zero_set.max_shift;
    key.emplace(set, pair);
  };
  return TimingLeak(50'000, prepare, [&] { key->Sign({}); });
}

TEST(Timing, SigningIgnoresTheKey) {
  EXPECT_LT(KeyLeak(kNtruPlusSign512, kNtruPlusSign512), kTimingLimit);
}

TEST(PlantedTimingLeak, ARepetitionRateThatFollowsTheKeyIsCaught) {
  Parameters tuned = kNtruPlusSign512;
  tuned.max_shift *= 0.95;
  EXPECT_GT(KeyLeak(kNtruPlusSign512, tuned), kTimingLimit);
}

}  // namespace
}  // namespace latte::ntru_plus_sign
