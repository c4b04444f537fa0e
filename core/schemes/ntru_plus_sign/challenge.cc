#include "core/schemes/ntru_plus_sign/challenge.h"

#include "core/base/lanes.h"
#include "core/base/random.h"
#include "core/ring/packing.h"

namespace latte::ntru_plus_sign {
namespace {

constexpr int kCommitmentBits = 5;
static_assert(kNtruPlusSign512.steps() <= 32 && kNtruPlusSign1024.steps() <= 32);

// One bit for each coefficient, in registers, where a secret position is no address.
using BitSet = Vector<uint64_t, 16>;
static_assert(kNtruPlusSign1024.degree <= 8 * sizeof(BitSet));

LATTE_INLINE BitSet Singleton(uint64_t bit, uint64_t position) {
  constexpr BitSet kWords{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return __builtin_bit_cast(BitSet, kWords == position / 64) & (bit << position % 64);
}

}  // namespace

MessageDigest HashMessage(const Parameters& set, ByteView public_key, ByteView message) {
  MessageDigest digest;
  LabelledHash hash("latte/v1/ntru+sign/message");
  hash.Add(set.name).Add(public_key).Add(message).FinishInto(digest);
  return digest;
}

Digest ChallengeSeed(const MessageDigest& message, PolynomialView commitment) {
  SecretBytes packed(PackedSize(commitment.size(), kCommitmentBits));
  PackIntegers(commitment, kCommitmentBits, packed);
  return LabelledHash("latte/v1/ntru+sign/commitment").Add(message).Add(packed).Finish();
}

Polynomial ExpandChallenge(const Parameters& set, const Digest& seed) {
  SecretVector<uint64_t> words(set.challenge_weight);
  RandomStream::FromHash(LabelledHash("latte/v1/ntru+sign/challenge").Add(seed))
      .Fill(words.data(), words.size() * sizeof(uint64_t));
  Polynomial c(set.degree);
  RunKernel([words = std::span(words), c = PolynomialSpan(c)]() LATTE_KERNEL {
    // Floyd's sampling: add a position up to `last`, or `last` itself if that one is taken.
    // Scaling 64 bits in place of rejecting leaves a bias under 2^-54.
    BitSet ones = 0;
    uint64_t last = c.size() - words.size();
    for (const uint64_t word : words) {
      const auto position = static_cast<uint64_t>(__uint128_t{word} * (last + 1) >> 64);
      const BitSet chosen = Singleton(1, position);
      ones |= chosen | Singleton(__builtin_reduce_or(ones & chosen) >> position % 64, last++);
    }
    constexpr Vector<uint64_t, kLanes> kShifts{0, 1, 2, 3};
    const auto bits = __builtin_bit_cast(std::array<uint64_t, 16>, ones);
    for (size_t i = 0; i < c.size(); i += kLanes) {
      const Vector<uint64_t, kLanes> word = bits[i / 64] >> i % 64;
      Store(ToDoubles(word >> kShifts & 1), &c[i]);
    }
  });
  return c;
}

}  // namespace latte::ntru_plus_sign
