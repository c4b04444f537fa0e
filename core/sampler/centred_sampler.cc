#include "core/sampler/centred_sampler.h"

#include "absl/log/absl_check.h"

namespace latte {
namespace {

SigmaWindow WindowAt(double sigma) {
  ABSL_CHECK(sigma >= 1.2 && sigma <= 0x1p45) << "sigma is outside the sampler's range";
  return {sigma, sigma};
}

}  // namespace

CentredSampler::CentredSampler(double sigma) : sampler_(WindowAt(sigma)) {}

void CentredSampler::Sample(RandomStream& random, PolynomialSpan out) const {
  const double sigma = sampler_.window().sigma_min;
  const auto precision = static_cast<double>(0.5L / sigma / sigma);
  Polynomial candidates(WindowSampler::kDrawSize), budgets(WindowSampler::kDrawSize);
  while (!out.empty()) {
    sampler_.Draw(random, candidates.data(), budgets.data());
    out = RunKernel([=, z = candidates.data(), budgets = budgets.data()]() LATTE_KERNEL {
      PolynomialSpan rest = out;
      for (size_t i = 0; i < WindowSampler::kDrawSize; i += kBatchSize) {
        const Batch cost = Load<Batch>(z + i) * Load<Batch>(z + i) * precision;
        rest = KeepAccepted(z + i, MaskBits(cost < Load<Batch>(budgets + i)), rest);
      }
      return rest;
    });
  }
}

}  // namespace latte
