// Cumulative tables in order of probability (Ricosset's thesis, section 2.3).
//
// For a centre in [0, 1/2] the integers, likeliest first, are 0, 1, -1, 2, -2, ... An integer's
// place in that list is its rank, and a table holds the tails P(rank > i). Each is a sum of the
// smallest probabilities only, so a double keeps even those to a small relative error.
#ifndef LATTE_CORE_SAMPLER_CDT_REORDERING_H_
#define LATTE_CORE_SAMPLER_CDT_REORDERING_H_

#include <vector>

#include "core/base/random.h"
#include "core/sampler/batch.h"

namespace latte {

// How many tails a table needs: later ones are under 2^-80, the least uniform value.
size_t TailCount(double sigma);

// Entry i * terms + d is the coefficient of h^d in tail i at `centre` + h. With one term, that is
// the table itself. Further terms need sigma >= 2, where the total weight ignores the centre.
std::vector<double> TailSeries(double sigma, double centre, size_t terms = 1);

// centre = whole + sign * fraction, with the fraction in [0, 1/2].
struct FoldedCentre {
  LATTE_INLINE explicit FoldedCentre(Batch centre)
      : whole(Round(centre)),
        sign(__builtin_elementwise_copysign(Batch(1), centre - whole)),
        fraction(__builtin_elementwise_abs(centre - whole)) {}

  LATTE_INLINE Batch IntegerOfRank(BatchWords rank) const {
    const Batch side = 2 * ToDoubles(rank & 1) - 1;
    return MulAdd(ToDoubles((rank + 1) >> 1) * side, sign, whole);
  }

  Batch whole, sign, fraction;
};

// The 80 random bits that each sample of a batch needs.
struct TableBits {
  LATTE_INLINE Batch Uniform() const {
    const auto words = Load<BatchWords>(high);
    return UnitInterval<27>(words, (words & 0xFFF) << 15 | Low() >> 1);
  }
  // 0 or 1, independent of Uniform.
  LATTE_INLINE BatchWords Coin() const { return Low() & 1; }
  LATTE_INLINE BatchWords Low() const {
    return __builtin_convertvector(Load<Vector<uint16_t, kBatchSize>>(low), BatchWords);
  }

  uint64_t high[kBatchSize];
  uint16_t low[kBatchSize];
};

// Fills `out` from the kernel `sample(bits, start)`, which gives the batch from out[start] on.
template <typename Kernel>
void FillByBatches(RandomStream& random, PolynomialSpan out, Kernel sample) {
  constexpr size_t kDrawSize = 16 * kBatchSize;
  SecretVector<TableBits> draw(kDrawSize / kBatchSize);
  for (size_t first = 0; first < out.size(); first += kDrawSize) {
    const size_t end = std::min(first + kDrawSize, out.size());
    random.Fill(draw.data(), (end - first + kBatchSize - 1) / kBatchSize * sizeof(TableBits));
    RunKernel([=, draw = draw.data()]() LATTE_KERNEL {
      for (size_t start = first; start < end; start += kBatchSize) {
        const Batch samples = sample(draw[(start - first) / kBatchSize], start);
        if (start + kBatchSize <= end) {
          Store(samples, &out[start]);
        } else {
          for (size_t i = start; i < end; ++i) out[i] = samples[i - start];
        }
      }
    });
  }
}

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_CDT_REORDERING_H_
