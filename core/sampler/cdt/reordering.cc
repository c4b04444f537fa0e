#include "core/sampler/cdt/reordering.h"

#include <cmath>
#include <utility>

namespace latte {
namespace {

// Both sides together hold under 2^-80 beyond 10.3 sigma, and under 2^-140 beyond 14 sigma.
size_t RanksWithin(double distance) { return 2 * static_cast<size_t>(std::ceil(distance)); }

long double IntegerOfRank(size_t rank) {
  const size_t magnitude = (rank + 1) / 2;
  return (rank % 2 == 1 ? 1.0L : -1.0L) * magnitude;
}

}  // namespace

size_t TailCount(double sigma) { return RanksWithin(10.3 * sigma) + 2; }

std::vector<double> TailSeries(double sigma, double centre, size_t terms) {
  const size_t ranks = RanksWithin(14 * sigma) + 2;
  const long double precision = 1.0L / sigma / sigma;
  // Row i sums the series of the weights from rank i on.
  std::vector<long double> sums((ranks + 1) * terms);
  for (size_t rank = ranks; rank-- > 0;) {
    const long double distance = IntegerOfRank(rank) - centre;
    long double term = std::exp(-0.5L * distance * distance * precision), previous = 0;
    for (size_t d = 0; d < terms; ++d) {
      sums[rank * terms + d] = sums[(rank + 1) * terms + d] + term;
      // The recurrence of the Hermite polynomials.
      previous = std::exchange(term, (distance * term - previous) * precision / (d + 1));
    }
  }
  std::vector<double> series(TailCount(sigma) * terms);
  for (size_t i = 0; i < series.size(); ++i) {
    series[i] = static_cast<double>(sums[terms + i] / sums[0]);
  }
  return series;
}

}  // namespace latte
