#include "core/base/keccak/shake.h"

#include <gtest/gtest.h>

#include "absl/strings/escaping.h"

namespace latte {
namespace {

Bytes Next(Shake256& shake, size_t size) {
  Bytes out(size);
  shake.Squeeze(out);
  return out;
}

std::string NextHex(Shake256& shake) { return absl::BytesToHexString(AsText(Next(shake, 32))); }

Bytes Counting(size_t size) {
  Bytes bytes(size);
  for (size_t i = 0; i < size; ++i) bytes[i] = i % 251;
  return bytes;
}

// NIST's example values for FIPS 202 are for a message of 0 bits and one of 1600.
TEST(Shake256, MatchesNistOnTheEmptyMessage) {
  Shake256 shake;
  EXPECT_EQ(NextHex(shake), "46b9dd2b0ba88d13233b3feb743eeb243fcd52ea62b81b82b50c27646ed5762f");
}

TEST(Shake256, MatchesNistOnTheLongMessage) {
  Shake256 shake;
  shake.Absorb(Bytes(200, 0xA3));
  EXPECT_EQ(NextHex(shake), "cd8a920ed141aa0407a22d59288652e9d9f1a7ee0c1e7c1ca699424da84a904d");
  Next(shake, 512 - 64);
  EXPECT_EQ(NextHex(shake), "6a1a9d7846436e4dca5728b6f760eef0ca92bf0be5615e96959d767197a0beeb");
}

// Covers every place of the padding in a block. The value is from Python's hashlib.
TEST(Shake256, MatchesAnotherImplementationAtEveryLength) {
  Shake256 outputs;
  for (size_t size = 0; size < 420; ++size) {
    outputs.Absorb(Next(Shake256().Absorb(Counting(size)), 420 - size));
  }
  EXPECT_EQ(NextHex(outputs), "bffecc234cf029599f1f8d0012e6e2bf9381fd37d1fe37a90cf28fbfaa835032");
}

TEST(Shake256, InputAndOutputMaySplitAnywhere) {
  const Bytes input = Counting(300), expected = Next(Shake256().Absorb(input), 300);
  for (size_t split = 0; split <= 300; ++split) {
    Shake256 shake;
    shake.Absorb(ByteView(input).first(split)).Absorb(ByteView(input).subspan(split));
    Bytes out(300);
    shake.Squeeze(std::span(out).first(split));
    shake.Squeeze(std::span(out).subspan(split));
    ASSERT_EQ(out, expected) << split;
  }
}

TEST(Shake256DeathTest, RefusesInputAfterOutput) {
  Shake256 shake;
  Next(shake, 1);
  EXPECT_DEATH(shake.Absorb(Counting(1)), "cannot absorb");
}

}  // namespace
}  // namespace latte
