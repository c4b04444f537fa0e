#ifndef LATTE_CORE_SAMPLER_CDT_REORDERED_CDT_H_
#define LATTE_CORE_SAMPLER_CDT_REORDERED_CDT_H_

#include <vector>

#include "core/base/random.h"
#include "core/ring/polynomial.h"

namespace latte {

// The discrete Gaussian at one public centre below 2^50, for a public sigma in [1, 128]: inversion
// of a reordered table of doubles (Ricosset's thesis, Algorithm 2.15). Each sample reads the whole
// table, so its time is fixed, and grows with sigma. Immutable and thread-safe.
class ReorderedCdt {
 public:
  explicit ReorderedCdt(double sigma, double centre = 0);

  void Sample(RandomStream& random, PolynomialSpan out) const;
  size_t table_bytes() const { return tails_.size() * sizeof(double); }

 private:
  double centre_;
  // Around an integer, half a table gives the magnitude and a coin the sign.
  bool symmetric_;
  std::vector<double> tails_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_CDT_REORDERED_CDT_H_
