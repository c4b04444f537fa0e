// Twin-CDT in double precision (Ricosset's thesis, sections 2.2 and 2.3.2).
//
// Tables are kept for a few evenly spaced centres. Every tail is monotonic between two of them, so
// when the twins on either side of a centre invert a uniform value alike, so would its own table.
// About 1 sample in 5 * sigma * cells finds them disagreeing, and needs a tail at its own centre.
#ifndef LATTE_CORE_SAMPLER_CDT_TWIN_CDT_H_
#define LATTE_CORE_SAMPLER_CDT_TWIN_CDT_H_

#include <cstdint>
#include <vector>

#include "core/base/random.h"
#include "core/ring/polynomial.h"

namespace latte {

// How to find that tail.
enum class TwinFallback {
  // Sums it.
  kFull,
  // Sums it in single precision, and again in double only if that is too close to call.
  kLazy,
  // Evaluates its stored Taylor series.
  kTaylor,
};

// The discrete Gaussian at any centres, for sigma in [2, 128]. NOT constant time: branches and
// addresses depend on centres and output, so both must be public. Immutable and thread-safe.
class TwinCdt {
 public:
  // `cells`, in [1, 256], is how many pairs of twins cover the centres from 0 to 1/2.
  TwinCdt(double sigma, TwinFallback fallback, size_t cells);

  // One sample for each centre, which must be below 2^50.
  void SampleVartime(RandomStream& random, PolynomialView centres, PolynomialSpan out) const;
  size_t table_bytes() const;

 private:
  void BuildGuide();
  size_t Rank(double uniform, double centre) const;
  bool IsBelowTail(double uniform, double centre, size_t cell, size_t rank) const;
  double CellMiddle(size_t cell) const { return (0.5 * cell + 0.25) / cells_; }

  double sigma_;
  TwinFallback fallback_;
  size_t cells_;
  // cells + 1 tables, each padded with zeros to `stride_`.
  size_t stride_;
  std::vector<double> tails_;
  // For equal slices of the uniform values, the least rank that any table gives.
  std::vector<uint16_t> guide_;
  // For kTaylor, each cell's TailSeries about its middle.
  size_t terms_ = 0;
  std::vector<std::vector<double>> series_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_CDT_TWIN_CDT_H_
