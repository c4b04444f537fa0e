#include "core/base/keccak/shake.h"

#include <algorithm>
#include <utility>

#include "absl/log/absl_check.h"
#include "core/base/lanes.h"

namespace latte {
namespace {

// Lane (x, y) is at x + 5y.
using State = std::array<uint64_t, 25>;
constexpr size_t kRounds = 24;

// Algorithms 5 and 6: bit 2^j - 1 of each constant is the next output of an 8-bit LFSR.
constexpr auto kRoundConstants = [] {
  std::array<uint64_t, kRounds> constants{};
  uint64_t lfsr = 1;
  for (uint64_t& constant : constants) {
    for (int j = 0; j < 7; ++j) {
      constant |= (lfsr & 1) << ((1 << j) - 1);
      lfsr = lfsr << 1 ^ (lfsr >> 7) * 0x171;
    }
  }
  return constants;
}();

// Algorithm 2: how far rho rotates each lane.
constexpr auto kRotations = [] {
  std::array<int, 25> rotations{};
  for (int t = 0, x = 1, y = 0; t < 24; ++t) {
    rotations[x + 5 * y] = (t + 1) * (t + 2) / 2 % 64;
    x = std::exchange(y, (2 * x + 3 * y) % 5);
  }
  return rotations;
}();

LATTE_INLINE void KeccakRound(const State& in, uint64_t constant, State& out) {
  uint64_t parity[5], theta[5];
#pragma unroll
  for (int x = 0; x < 5; ++x) parity[x] = in[x] ^ in[x + 5] ^ in[x + 10] ^ in[x + 15] ^ in[x + 20];
#pragma unroll
  for (int x = 0; x < 5; ++x) theta[x] = parity[(x + 4) % 5] ^ std::rotl(parity[(x + 1) % 5], 1);
#pragma unroll
  for (int y = 0; y < 5; ++y) {
    // Theta, rho and pi for one row, which is all that chi needs.
    uint64_t row[5];
#pragma unroll
    for (int x = 0; x < 5; ++x) {
      const int column = (x + 3 * y) % 5, from = column + 5 * x;
      row[x] = std::rotl(in[from] ^ theta[column], kRotations[from]);
    }
#pragma unroll
    for (int x = 0; x < 5; ++x) out[x + 5 * y] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
  }
  out[0] ^= constant;
}

}  // namespace

void Shake256::NextBlock() {
  // As a kernel it gets the and-not and rotate instructions of BMI.
  RunKernel([&state = state_]() LATTE_KERNEL {
    State other;
    for (size_t round = 0; round < kRounds; round += 2) {
      KeccakRound(state, kRoundConstants[round], other);
      KeccakRound(other, kRoundConstants[round + 1], state);
    }
  });
  position_ = 0;
}

Shake256& Shake256::Absorb(ByteView input) {
  ABSL_CHECK(!squeezing_) << "SHAKE cannot absorb after it has squeezed";
  for (const uint8_t byte : input) {
    bytes()[position_++] ^= byte;
    if (position_ == kRate) NextBlock();
  }
  return *this;
}

void Shake256::Squeeze(std::span<uint8_t> out) {
  if (!squeezing_) {
    // SHAKE's suffix 1111, then the padding 10*1.
    bytes()[position_] ^= 0x1F;
    bytes()[kRate - 1] ^= 0x80;
    position_ = kRate;
    squeezing_ = true;
  }
  while (!out.empty()) {
    if (position_ == kRate) NextBlock();
    const size_t count = std::min(out.size(), kRate - position_);
    std::copy_n(bytes() + position_, count, out.begin());
    position_ += count;
    out = out.subspan(count);
  }
}

}  // namespace latte
