// COSAC (Zhao's thesis, chapter 5): rounds a continuous Gaussian, then corrects it by rejection.
//
// The thesis shifts the Gaussian by 1, discards the half on the wrong side, and treats the integer
// nearest to the centre apart. Here each half moves outwards by 1/2 and a flat strip fills the
// gap. That envelope covers every integer alike, so with S = sigma sqrt(2 pi) a candidate is
// accepted with probability S / (S + 1), not under 1/2, whatever the centre.
#ifndef LATTE_CORE_SAMPLER_COSAC_COSAC_H_
#define LATTE_CORE_SAMPLER_COSAC_COSAC_H_

#include "core/base/random.h"
#include "core/ring/polynomial.h"

namespace latte {

// The discrete Gaussian at secret centres, for a public sigma in [1.3, 2^20]. Its time is
// independent of centres and output. Probabilities have a relative error of about 2^-50 sigma.
// It has no table, so it costs nothing to make. Immutable and thread-safe.
class CosacSampler {
 public:
  explicit CosacSampler(double sigma);

  // One sample for each centre, which must be below 2^50. The two spans must not overlap.
  void Sample(RandomStream& random, PolynomialView centres, PolynomialSpan out) const;

 private:
  double sigma_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_COSAC_COSAC_H_
