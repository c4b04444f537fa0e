#include "core/sampler/cdt/reordered_cdt.h"

#include <cmath>

#include "absl/log/absl_check.h"
#include "core/sampler/cdt/reordering.h"

namespace latte {
namespace {

LATTE_INLINE BatchWords CountTailsAbove(PolynomialView tails, Batch uniform) {
  Vector<int64_t, kBatchSize> count = 0;
#pragma unroll 2
  for (const double tail : tails) count -= uniform < tail;
  return __builtin_bit_cast(BatchWords, count);
}

}  // namespace

ReorderedCdt::ReorderedCdt(double sigma, double centre)
    : centre_(centre), symmetric_(centre == Round(centre)) {
  ABSL_CHECK(sigma >= 1 && sigma <= 128) << "the reordered CDT's sigma is outside [1, 128]";
  ABSL_CHECK(std::abs(centre) < 0x1p50) << "the reordered CDT's centre is not below 2^50";
  const std::vector<double> tails = TailSeries(sigma, std::abs(centre - Round(centre)));
  for (size_t i = 0; i < tails.size() && tails[i] >= 0x1p-80; i += symmetric_ ? 2 : 1) {
    tails_.push_back(tails[i]);
  }
}

void ReorderedCdt::Sample(RandomStream& random, PolynomialSpan out) const {
  FillByBatches(random, out,
                [centre = centre_, symmetric = symmetric_, tails = PolynomialView(tails_)](
                    const TableBits& bits, size_t /*start*/) LATTE_KERNEL {
                  const BatchWords rank = CountTailsAbove(tails, bits.Uniform());
                  if (!symmetric) return FoldedCentre(centre).IntegerOfRank(rank);
                  return MulAdd(ToDoubles(rank), 1 - 2 * ToDoubles(bits.Coin()), Batch(centre));
                });
}

}  // namespace latte
