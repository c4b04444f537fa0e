#ifndef LATTE_CORE_SAMPLER_BINOMIAL_H_
#define LATTE_CORE_SAMPLER_BINOMIAL_H_

#include "core/base/random.h"
#include "core/ring/polynomial.h"

namespace latte {

// Centred binomial noise with eta = 8, so sigma = 2, in constant time. Each coefficient is the
// number of set bits in the stream's next byte, less that in the byte after it.
// It leaves random bits on the stack: see WipeStack.
void SampleBinomial(RandomStream& random, PolynomialSpan out);

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_BINOMIAL_H_
