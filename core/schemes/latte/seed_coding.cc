#include "core/schemes/latte/seed_coding.h"

#include "core/ring/modulus.h"

namespace latte {
namespace {

constexpr size_t kSeedBits = 256;
using Words = Vector<uint64_t, kLanes>;

}  // namespace

void HideSeed(const Ring& ring, const Seed& seed, PolynomialView mask, PolynomialView noise,
              std::span<uint8_t> out) {
  const size_t repeats = ring.degree() / kSeedBits;
  RunKernel([=, &seed, mod = Modulus(ring.modulus())]() LATTE_KERNEL {
    const Words half = std::bit_cast<uint64_t>((mod.q - 1) / 2);
    for (size_t bit = 0, i = 0; bit < kSeedBits; ++bit) {
      // In vector registers the compiler has no way to turn this choice into a branch.
      const Words chosen = -(Words(seed[bit / 8]) >> bit % 8 & 1) & half;
      for (const size_t end = i + repeats; i < end; i += kLanes) {
        const Lanes sum = Load(&mask[i]) + Load(&noise[i]) + __builtin_bit_cast(Lanes, chosen);
        // The rounding is exact: 256 x / q is at least 1/2q away from a tie.
        const Lanes rounded = MulAdd(sum, Lanes(256 * mod.inverse), Lanes(kRoundingShift));
        Store(__builtin_convertvector(__builtin_bit_cast(Words, rounded), Vector<uint8_t, kLanes>),
              &out[i]);
      }
    }
  });
}

Polynomial Unmask(const Ring& ring, ByteView hidden, Polynomial mask) {
  RunKernel([=, out = mask.data(), mod = Modulus(ring.modulus())]() LATTE_KERNEL {
    for (size_t i = 0; i < hidden.size(); i += kLanes) {
      const Lanes bytes = __builtin_convertvector(Load<Vector<uint8_t, kLanes>>(&hidden[i]), Lanes);
      Store(mod.Reduce(Round(bytes * (mod.q / 256)) - Load(out + i)), out + i);
    }
  });
  return mask;
}

Seed DecodeSeed(const Ring& ring, PolynomialView noisy) {
  const size_t repeats = ring.degree() / kSeedBits;
  const double threshold = static_cast<double>(repeats * ring.modulus()) / 4;
  Seed seed;
  RunKernel([=, &seed]() LATTE_KERNEL {
    for (size_t bit = 0, i = 0; bit < kSeedBits; ++bit) {
      Lanes sum = 0;
      for (const size_t end = i + repeats; i < end; i += kLanes) {
        sum += __builtin_elementwise_abs(Load(&noisy[i]));
      }
      const unsigned is_set = (sum[0] + sum[2]) + (sum[1] + sum[3]) >= threshold;
      seed[bit / 8] |= is_set << bit % 8;
    }
  });
  return seed;
}

}  // namespace latte
