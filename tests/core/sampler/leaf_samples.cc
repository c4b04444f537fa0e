#include "tests/core/sampler/leaf_samples.h"

namespace latte {

SigmaTerms<double> LeafTerms(const SigmaWindow& window, double sigma) {
  const SigmaTerms<Lanes> terms = TermsFromPrecision(Lanes(0.5 / sigma / sigma), window.sigma_min);
  return {terms.precision[0], terms.penalty[0]};
}

void SampleLeaves(CandidatePool& pool, double centre, SigmaTerms<double> sigma,
                  PolynomialSpan out) {
  RunKernel([=, &pool]() LATTE_KERNEL {
    for (double& sample : out) sample = pool.Sample(centre, sigma);
  });
}

}  // namespace latte
