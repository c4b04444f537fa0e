#ifndef LATTE_TESTS_CORE_SAMPLER_LEAF_SAMPLES_H_
#define LATTE_TESTS_CORE_SAMPLER_LEAF_SAMPLES_H_

#include "core/sampler/window_sampler.h"

namespace latte {

// The terms that an ffLDL leaf would hold for `sigma`.
SigmaTerms<double> LeafTerms(const SigmaWindow& window, double sigma);

// Samples as ffSampling does at a leaf, in an optimised kernel.
void SampleLeaves(CandidatePool& pool, double centre, SigmaTerms<double> sigma, PolynomialSpan out);

}  // namespace latte

#endif  // LATTE_TESTS_CORE_SAMPLER_LEAF_SAMPLES_H_
