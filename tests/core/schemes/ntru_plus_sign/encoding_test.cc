#include "core/schemes/ntru_plus_sign/encoding.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/schemes/ntru_plus_sign/rans.h"
#include "core/schemes/ntru_plus_sign/sign.h"
#include "core/schemes/ntru_plus_sign/verify.h"

namespace latte::ntru_plus_sign {
namespace {

// With these frequencies two symbols touch only the bits that the loop runs through.
TEST(Rans, WhateverDecodesIsTheOnlyEncodingOfItsSymbols) {
  const Frequencies frequencies{2048, 1024};
  size_t decodable = 0;
  for (uint32_t top = 0; top < 1 << 16; ++top) {
    const Bytes stream{static_cast<uint8_t>(top >> 8), static_cast<uint8_t>(top & 0x80),
                       static_cast<uint8_t>(top << 1), 0};
    RansDecoder decoder(stream);
    const Polynomial symbols = decoder.Read(frequencies, 2);
    if (!decoder.Finished()) continue;
    ++decodable;
    RansEncoder encoder;
    ASSERT_TRUE(encoder.Prepend(frequencies, symbols));
    EXPECT_EQ(std::move(encoder).Finish(), stream);
  }
  EXPECT_EQ(decodable, 3 * 3) << "one stream for each pair of symbols";
}

// Starting a byte early gives a state that is too small, and that is repaired by the next byte.
TEST(Rans, RefusesAStartOutsideTheRangeAndAStreamThatIsCut) {
  const Frequencies certain{4096};
  const auto finishes = [&](const Bytes& stream) {
    RansDecoder decoder(stream);
    decoder.Read(certain, 1);
    return decoder.Finished();
  };
  EXPECT_TRUE(finishes({0x00, 0x80, 0x00, 0x00, 0x00}));
  EXPECT_FALSE(finishes({0x00, 0x00, 0x80, 0x00, 0x00}));
  EXPECT_FALSE(finishes({0x00, 0x80, 0x00, 0x00, 0x01}));
  EXPECT_FALSE(finishes({0x00, 0x80, 0x00}));
  EXPECT_FALSE(finishes({0x00, 0x00, 0x00, 0x00}));
}

class NtruPlusSign : public testing::TestWithParam<const Parameters*> {
 protected:
  Signature Zeros() const { return {{}, Polynomial(set_.degree), Polynomial(set_.degree)}; }

  const Parameters& set_ = *GetParam();
  const SecretBytes secret_key_ = GenerateKey(set_);
  const std::unique_ptr<SigningKey> key_ = LoadKey(set_, secret_key_);
};

TEST_P(NtruPlusSign, HasTheSizesOfThePaper) {
  using Sizes = std::pair<size_t, size_t>;
  EXPECT_EQ(Sizes(key_->public_key().size(), key_->Sign({}).size()),
            set_.degree == 512 ? Sizes(768, 751) : Sizes(1664, 1551));
}

TEST_P(NtruPlusSign, FrequenciesAreTheRoundedProbabilities) {
  const double step = set_.step();
  std::array<double, 16> response{}, hint{};
  for (int z = -1900; z <= 1900; ++z) {
    const double slots = 4096 * std::exp(-0.5 * z * z / set_.sigma / set_.sigma) /
                         (set_.sigma * std::sqrt(2 * std::numbers::pi));
    response[std::abs(std::floor(z / step + 0.5))] += slots / 2;
    for (int h = 1; h < 16; ++h) hint[h] += slots * std::max(0.0, 1 - std::abs(z / step - h));
  }
  for (int symbol = 1; symbol < 8; ++symbol) {
    const auto expected = [](bool allowed, double slots) {
      return allowed * std::max(1.0, std::round(slots));
    };
    EXPECT_EQ(set_.response_frequencies[symbol],
              expected((symbol - 0.5) * step <= set_.max_magnitude, response[symbol]));
    EXPECT_EQ(set_.hint_frequencies[symbol],
              expected(symbol * step <= set_.max_magnitude, hint[symbol]));
  }
}

TEST_P(NtruPlusSign, EveryAllowedCoefficientSurvivesEncoding) {
  Signature signature = Zeros();
  const int limit = static_cast<int>(set_.max_magnitude);
  for (int z = -limit; z <= limit; ++z) {
    signature.z1[3] = z;
    signature.hint[5] = std::trunc(z / set_.step());
    const Signature decoded =
        DecodeSignature(set_, EncodeSignature(set_, signature).value()).value();
    ASSERT_EQ(decoded.z1[3], z);
    ASSERT_EQ(decoded.hint[5], signature.hint[5]);
  }
}

TEST_P(NtruPlusSign, DoesNotEncodeWhatIsTooLargeOrTooLong) {
  Signature large_response = Zeros(), large_hint = Zeros(), too_long = Zeros();
  large_response.z1[0] = 8 * set_.step();
  large_hint.hint[0] = -7;
  too_long.hint.assign(set_.degree, 2);
  for (const Signature& signature : {large_response, large_hint, too_long}) {
    EXPECT_EQ(EncodeSignature(set_, signature), std::nullopt);
  }
}

TEST_P(NtruPlusSign, BothBoundsAreExact) {
  Signature signature = Zeros();
  signature.z1[0] = -set_.max_magnitude;
  signature.hint[0] = std::floor(set_.max_magnitude / set_.step());
  EXPECT_TRUE(IsShort(set_, signature));
  --signature.z1[0];
  EXPECT_FALSE(IsShort(set_, signature));
  signature.z1[0] = 0;
  ++signature.hint[0];
  EXPECT_FALSE(IsShort(set_, signature));

  signature.hint[0] = 1;
  double missing = set_.max_norm * set_.max_norm - set_.step() * set_.step();
  for (double& z : signature.z1) {
    z = std::min(std::floor(std::sqrt(missing)), set_.max_magnitude);
    missing -= z * z;
  }
  EXPECT_TRUE(IsShort(set_, signature));
  signature.z1.back() = 1;
  EXPECT_FALSE(IsShort(set_, signature));
}

TEST_P(NtruPlusSign, VerificationAppliesTheBounds) {
  Parameters strict = set_;
  strict.max_norm *= 0.8;
  const Bytes signature = key_->Sign({});
  EXPECT_TRUE(Verify(set_, key_->public_key(), {}, signature));
  EXPECT_FALSE(Verify(strict, key_->public_key(), {}, signature));
}

TEST_P(NtruPlusSign, RefusesAPublicCoefficientThatIsNotCentred) {
  for (const double sign : {1, -1}) {
    Polynomial a(set_.degree, sign * (set_.half() - 1));
    EXPECT_EQ(DecodePublicKey(set_, EncodePublicKey(set_, a)), a);
    a.back() += sign;
    EXPECT_EQ(DecodePublicKey(set_, EncodePublicKey(set_, a)), std::nullopt);
  }
}

TEST_P(NtruPlusSign, RefusesASecretKeyThatIsOutOfRangeTooHeavyOrNotInvertible) {
  // f = 0 and g = 1.
  SecretBytes plain(secret_key_.size());
  const size_t g = plain.size() / 2;
  plain[g] = 0b01;
  ASSERT_NE(LoadKey(set_, plain), nullptr);

  SecretBytes f_is_minus_two = plain, g_is_minus_two = plain, g_is_zero = plain, heavy = plain;
  f_is_minus_two[0] = g_is_minus_two[g] = 0b10;
  g_is_zero[g] = 0;
  std::fill_n(heavy.begin(), g / 4, 0b01'01'01'01);
  for (const SecretBytes& key : {f_is_minus_two, g_is_minus_two, g_is_zero, heavy}) {
    EXPECT_EQ(LoadKey(set_, key), nullptr);
  }
}

INSTANTIATE_TEST_SUITE_P(BothSets, NtruPlusSign,
                         testing::Values(&kNtruPlusSign512, &kNtruPlusSign1024));

}  // namespace
}  // namespace latte::ntru_plus_sign
