#ifndef LATTE_CORE_SAMPLER_CENTRED_SAMPLER_H_
#define LATTE_CORE_SAMPLER_CENTRED_SAMPLER_H_

#include "core/sampler/window_sampler.h"

namespace latte {

// The discrete Gaussian around 0, for any public sigma in [1.2, 2^45): WindowSampler with a
// window of one point. Its time is independent of its output. Immutable and thread-safe.
class CentredSampler {
 public:
  explicit CentredSampler(double sigma);

  void Sample(RandomStream& random, PolynomialSpan out) const;
  size_t table_bytes() const { return sampler_.table_bytes(); }

 private:
  WindowSampler sampler_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_CENTRED_SAMPLER_H_
