#include "core/sampler/centred_sampler.h"

#include <cmath>

#include "absl/log/absl_check.h"

namespace latte {
namespace {

// A base sigma in [1.2, 2.4) balances the table's length against the rejection rate.
SigmaWindow WindowAt(double sigma) {
  ABSL_CHECK(sigma >= 1.2 && sigma <= 0x1p45) << "sigma is outside the sampler's range";
  const int log2_k = std::ilogb(sigma / 1.2);
  return {.sigma_min = sigma, .base_sigma = std::ldexp(sigma, -log2_k), .log2_k = log2_k};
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
