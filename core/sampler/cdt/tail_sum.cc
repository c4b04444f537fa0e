#include "core/sampler/cdt/tail_sum.h"

#include <cmath>

#include "core/sampler/elementary.h"

namespace latte {
namespace {

constexpr int kStride = 8;

LATTE_INLINE Vector<double, kStride> Weight(Vector<double, kStride> exponent) {
  return Exp2(exponent);
}

// 2^x to 2^-14, from the first terms of Exp2's series. It stops falling at 2^-120.
LATTE_INLINE Vector<float, kStride> Weight(Vector<float, kStride> exponent) {
  using Floats = Vector<float, kStride>;
  using Words = Vector<uint32_t, kStride>;
  constexpr float kShift = 0x1.8p23F;
  const Floats x = exponent < -120 ? Floats(-120) : exponent;
  const Floats shifted = x + kShift, fraction = x - (shifted - kShift);
  Floats power = 0;
#pragma unroll
  for (int i = 4; i >= 0; --i) {
    power = MulAdd(power, fraction, Floats(static_cast<float>(internal::kExp2Series[i])));
  }
  return __builtin_bit_cast(
      Floats, __builtin_bit_cast(Words, power) + (__builtin_bit_cast(Words, shifted) << 23));
}

// Sums outwards on both sides at once, until the weights have fallen by `bits` bits.
template <typename Real>
double SumTail(double sigma, double centre, size_t rank, double bits) {
  using V = Vector<Real, kStride>;
  const size_t last_right = (rank + 1) / 2, last_left = rank / 2;
  const double right = last_right + 1 - centre, left = last_left + 1 + centre;
  const double scale = 0.5 * std::numbers::log2e / (sigma * sigma);
  const double reach = std::sqrt(left * left + bits / scale) - left + 1;
  const double sum = RunKernel([=]() LATTE_KERNEL {
    const V steps = {0, 1, 2, 3, 0, 1, 2, 3};
    const V nearest = __builtin_shufflevector(V(right), V(left), 0, 1, 2, 3, 8, 9, 10, 11) + steps;
    V sums = 0;
    for (int step = 0; step < reach; step += kStride / 2) {
      const V distance = nearest + static_cast<Real>(step);
      sums += Weight(distance * distance * static_cast<Real>(-scale));
    }
    double total = 0;
    for (int lane = 0; lane < kStride; ++lane) total += sums[lane];
    return total;
  });
  return sum / (sigma * std::sqrt(2 * std::numbers::pi));
}

}  // namespace

double TailVartime(double sigma, double centre, size_t rank) {
  return SumTail<double>(sigma, centre, rank, 54);
}

double RoughTailVartime(double sigma, double centre, size_t rank) {
  return SumTail<float>(sigma, centre, rank, 15);
}

}  // namespace latte
