#ifndef LATTE_CORE_SAMPLER_FACCT_H_
#define LATTE_CORE_SAMPLER_FACCT_H_

#include "core/base/random.h"
#include "core/sampler/half_gaussian.h"

namespace latte {

// The discrete Gaussian around 0 with sigma = k / sqrt(2 ln 2), for any public k in [1, 2^24]:
// the binary sampler with a polynomial in place of its tables (Zhao's thesis, chapter 4). Its
// time is independent of its output. Immutable and thread-safe.
class FacctSampler {
 public:
  explicit FacctSampler(uint32_t k);

  static double SigmaFor(uint32_t k);
  void Sample(RandomStream& random, PolynomialSpan out) const;
  size_t table_bytes() const { return base_.table_bytes(); }

 private:
  uint32_t k_;
  HalfGaussian base_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_FACCT_H_
