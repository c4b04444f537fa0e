#include "core/sampler/facct.h"

#include <algorithm>
#include <cmath>

#include "absl/log/absl_check.h"
#include "core/sampler/elementary.h"

namespace latte {
namespace {

constexpr size_t kMaxBatches = 32;

// The random bits of one batch. The cipher is half the cost, so y gets only the 32 that it needs.
struct Draw {
  LATTE_INLINE CandidateBits bits() const { return {Widen(table), Widen(trial), Widen(extra)}; }

  uint64_t table[kBatchSize];
  uint64_t trial[kBatchSize];
  uint32_t offset[kBatchSize];
  uint16_t extra[kBatchSize];
};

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
  SecretVector<Draw> draws(kMaxBatches);
  Polynomial candidates(kMaxBatches * kBatchSize);
  while (!out.empty()) {
    // A batch yields about 11 samples.
    const size_t batches = std::min(kMaxBatches, out.size() / 11 + 1);
    random.Fill(draws.data(), batches * sizeof(Draw));
    out = RunKernel([=, this, draws = draws.data(), candidates = candidates.data()]() LATTE_KERNEL {
      unsigned accepted[kMaxBatches];
      for (size_t i = 0; i < batches; ++i) {
        const CandidateBits bits = draws[i].bits();
        const Batch kx = base_.Sample(bits.ForTable()) * static_cast<double>(k);
        const BatchWords scaled = Widen(draws[i].offset) * (k & 0xFFFFFFFF);
        const Batch y = ToDoubles(scaled >> 32), magnitude = kx + y;
        const BatchWords sample = __builtin_bit_cast(BatchWords, magnitude) | bits.ForSign() << 63;
        Store(sample, candidates + i * kBatchSize);
        const auto bottom = __builtin_bit_cast(Vector<int64_t, kBatchSize>, scaled & 0xFFFFFFFF);
        // Zero would otherwise come up with both signs.
        accepted[i] = MaskBits((bits.ForTrial() < Exp2(y * (magnitude + kx) * minus_inverse_k2)) &
                               (bottom >= least_bottom) & (sample != 1ULL << 63));
      }
      // In a loop of its own, so that no store's address waits for an exponential.
      PolynomialSpan rest = out;
      for (size_t i = 0; i < batches; ++i) {
        rest = KeepAccepted(candidates + i * kBatchSize, accepted[i], rest);
      }
      return rest;
    });
  }
}

}  // namespace latte
