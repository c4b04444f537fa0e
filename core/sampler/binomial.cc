#include "core/sampler/binomial.h"

#include "core/base/lanes.h"

namespace latte {

Polynomial SampleBinomial(RandomStream& random, size_t degree) {
  constexpr int kStride = 16;
  SecretVector<uint16_t> pairs(degree);
  random.Fill(pairs.data(), degree * sizeof(uint16_t));
  Polynomial noise(degree);
  RunKernel([degree, in = pairs.data(), out = noise.data()]() LATTE_KERNEL {
    for (size_t i = 0; i < degree; i += kStride) {
      // The second byte's clear bits number 8 less its set bits.
      const auto ones =
          __builtin_elementwise_popcount(Load<Vector<uint16_t, kStride>>(in + i) ^ 0xFF00);
      const auto centred = __builtin_convertvector(ones, Vector<int32_t, kStride>) - 8;
      Store(__builtin_convertvector(centred, Vector<double, kStride>), out + i);
    }
  });
  return noise;
}

}  // namespace latte
