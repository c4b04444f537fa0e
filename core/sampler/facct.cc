#include "core/sampler/facct.h"

#include <cmath>

#include "absl/log/absl_check.h"
#include "core/sampler/elementary.h"

namespace latte {
namespace {

constexpr size_t kDrawSize = 8 * kBatchSize;

// The width at which x has weight 2^(-x^2).
long double BinarySigma() { return std::sqrt(0.5L / std::numbers::ln2_v<long double>); }

}  // namespace

FacctSampler::FacctSampler(uint32_t k) : k_(k), base_(BinarySigma()) {
  ABSL_CHECK(k >= 1 && k <= 1U << 24) << "FACCT's k is outside [1, 2^24]";
}

double FacctSampler::SigmaFor(uint32_t k) { return static_cast<double>(k * BinarySigma()); }

void FacctSampler::Sample(RandomStream& random, PolynomialSpan out) const {
  const uint64_t k = k_;
  const double minus_inverse_k2 = -1 / static_cast<double>(k * k);
  // Lemire's method: y is the top of word * k, and is exactly uniform if the bottom reaches this.
  const auto least_bottom = static_cast<int64_t>((1ULL << 32) % k);
  SecretBytes draw(kDrawSize / kBatchSize * sizeof(CandidateBits));
  Polynomial candidates(kBatchSize);
  while (!out.empty()) {
    random.Fill(draw.data(), draw.size());
    out = RunKernel([=, this, draw = draw.data(), candidates = candidates.data()]() LATTE_KERNEL {
      PolynomialSpan rest = out;
      for (size_t i = 0; i < kDrawSize / kBatchSize; ++i) {
        const auto bits = Load<CandidateBits>(draw + i * sizeof(CandidateBits));
        const Batch kx = base_.Sample(bits.ForTable()) * static_cast<double>(k);
        const BatchWords scaled = (bits.ForOffset() >> 16) * (k & 0xFFFFFFFF);
        const Batch y = ToDoubles(scaled >> 32), magnitude = kx + y;
        const Batch sign = 1 - 2 * ToDoubles(bits.ForSign());
        const auto bottom = __builtin_bit_cast(Vector<int64_t, kBatchSize>, scaled & 0xFFFFFFFF);
        // Zero would otherwise come up with both signs.
        const auto accepted = (bits.ForTrial() < Exp2(y * (magnitude + kx) * minus_inverse_k2)) &
                              (bottom >= least_bottom) & (magnitude + sign != -1);
        Store(magnitude * sign, candidates);
        rest = KeepAccepted(candidates, MaskBits(accepted), rest);
      }
      return rest;
    });
  }
}

}  // namespace latte
