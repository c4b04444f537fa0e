// What the samplers share: batches of candidates, and uniform reals made from random bits.
#ifndef LATTE_CORE_SAMPLER_BATCH_H_
#define LATTE_CORE_SAMPLER_BATCH_H_

#include "core/base/constant_time.h"
#include "core/base/lanes.h"
#include "core/ring/polynomial.h"

namespace latte {

template <typename Word>
LATTE_INLINE BatchWords Widen(const Word* words) {
  return __builtin_convertvector(Load<Vector<Word, kBatchSize>>(words), BatchWords);
}

// A uniform real in (0, 1) from the top 52 bits of `high`, then the kLowBits bits of `low`. Being
// a floating-point number, it keeps the low bits just where they matter: when it is small.
template <int kLowBits>
LATTE_INLINE Batch UnitInterval(BatchWords high, BatchWords low) {
  constexpr uint64_t kHalfStep = 1ULL << (51 - kLowBits);
  const Batch coarse = __builtin_bit_cast(Batch, high >> 12 | std::bit_cast<uint64_t>(1.0)) - 1;
  const BatchWords fine = low << (52 - kLowBits) | (std::bit_cast<uint64_t>(0x1p-52) | kHalfStep);
  return coarse + (__builtin_bit_cast(Batch, fine) - 0x1p-52);
}

// A uniform multiple of 2^-63 in (0, 1], from all but the last bit of each word. It is below a
// bound no more often than a real number would be, so a far tail can be too light but never too
// heavy, which a Renyi divergence could not bear.
LATTE_INLINE Batch TrialUniform(BatchWords words) {
  const BatchWords high = words >> 32 | std::bit_cast<uint64_t>(0x1p20);
  const BatchWords low = (words & 0xFFFF'FFFE) + (std::bit_cast<uint64_t>(0x1p-12) + 2);
  return (__builtin_bit_cast(Batch, high) - (0x1p20 + 0x1p-12)) + __builtin_bit_cast(Batch, low);
}

// The random bits of one batch of candidates of the form sign * (k x + y).
struct CandidateBits {
  // 80 bits, to choose x.
  LATTE_INLINE Batch ForTable() const {
    return UnitInterval<28>(table, (table & 0xFFF) << 16 | (extra & 0xFFFF));
  }
  // 63 bits, to accept or reject.
  LATTE_INLINE Batch ForTrial() const { return UnitInterval<11>(trial, trial >> 1 & 0x7FF); }
  // 0 or 1.
  LATTE_INLINE BatchWords ForSign() const { return trial & 1; }

  BatchWords table;
  BatchWords trial;
  BatchWords extra;
};

// Appends the candidates whose bit in `accepted` is set, until `out` is full; returns the rest of
// `out`. Rejected candidates are independent of the output, so which they were is no secret.
LATTE_INLINE PolynomialSpan KeepAccepted(const double* candidates, unsigned accepted,
                                         PolynomialSpan out) {
  accepted = Declassified(accepted);
  size_t count = 0;
  if (out.size() >= kBatchSize) {
#pragma unroll
    for (int i = 0; i < kBatchSize; ++i) {
      out[count] = candidates[i];
      count += accepted >> i & 1;
    }
  } else {
    for (; accepted != 0 && count < out.size(); accepted &= accepted - 1) {
      out[count++] = candidates[std::countr_zero(accepted)];
    }
  }
  return out.subspan(count);
}

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_BATCH_H_
