#include "core/sampler/binomial.h"

#include "absl/log/absl_check.h"
#include "core/base/lanes.h"

namespace latte {

void SampleBinomial(RandomStream& random, PolynomialSpan out) {
  alignas(64) uint16_t pairs[kMaxDegree];
  ABSL_CHECK(out.size() <= kMaxDegree);
  random.Fill(pairs, out.size() * sizeof(uint16_t));
  RunKernel([out, &pairs]() LATTE_KERNEL {
    for (size_t i = 0; i < out.size(); i += kBatchSize) {
      // The second byte's clear bits number 8 less its set bits.
      const auto ones =
          __builtin_elementwise_popcount(Load<Vector<uint16_t, kBatchSize>>(pairs + i) ^ 0xFF00);
      const auto centred = __builtin_convertvector(ones, Vector<int32_t, kBatchSize>) - 8;
      Store(__builtin_convertvector(centred, Batch), &out[i]);
    }
  });
}

}  // namespace latte
