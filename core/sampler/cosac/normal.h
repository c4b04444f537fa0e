// Continuous Gaussians by the Box-Muller method, in constant time.
#ifndef LATTE_CORE_SAMPLER_COSAC_NORMAL_H_
#define LATTE_CORE_SAMPLER_COSAC_NORMAL_H_

#include "core/base/random.h"
#include "core/sampler/batch.h"

namespace latte {

// 1 / sqrt(x) by Newton's method, since the square root instruction may take data-dependent time.
// It is finite at 0, so that x times it is always the root.
template <int kCount>
LATTE_INLINE Vector<double, kCount> InverseRoot(Vector<double, kCount> x) {
  using V = Vector<double, kCount>;
  // Halving and negating the exponent field is right to 3.5%, and each step squares the error.
  V guess = __builtin_bit_cast(
      V, 0x5FE6EC0000000000 - (__builtin_bit_cast(Vector<uint64_t, kCount>, x) >> 1));
  const V minus_half = x * -0.5;
#pragma unroll
  for (int step = 0; step < 4; ++step) {
    guess = MulAdd(guess, MulAdd(minus_half * guess, guess, V(0.5)), guess);
  }
  return guess;
}

inline constexpr size_t kNormalBlock = 2 * kBatchSize;

// Fills `out`, whose size is a multiple of kNormalBlock, with mean 0 and variance 1. The tails
// end at 10.2.
void SampleNormal(RandomStream& random, PolynomialSpan out);

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_COSAC_NORMAL_H_
