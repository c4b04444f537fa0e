#ifndef LATTE_CORE_TRAPDOOR_FF_SAMPLING_H_
#define LATTE_CORE_TRAPDOOR_FF_SAMPLING_H_

#include "core/trapdoor/ldl_tree.h"
#include "core/trapdoor/ternary_tree.h"

namespace latte {

// A leaf's two samples have a pool each, so that neither waits for the other. What one walk leaves
// in them serves the next.
struct LeafPools {
  LeafPools(const WindowSampler& sampler, RandomStream& random)
      : first(sampler, random), second(sampler, random) {}

  CandidatePool first, second;
};

// ffSampling (Algorithm 2.3) over one sub-tree, in double and constant time. Writes to `samples` an
// integer polynomial near `target`, whose coefficients should be below 1. Both are in leaf order,
// and `work` is as long. If `samples` is empty, `work` gets the spectrum of `target` minus them.
// `offsets`, if given, receives each leaf's centre minus its sample, for tests of precision.
void FfSample(const LdlTree& tree, LeafPools& pools, PolynomialView target, PolynomialSpan work,
              PolynomialSpan samples, Polynomial* offsets);
// The same in the ternary ring (Ricosset's thesis, Algorithm 3.38). It returns the samples.
Polynomial FfSample(const TernaryTree& tree, const WindowSampler& sampler, PolynomialView target,
                    RandomStream& random, Polynomial* offsets = nullptr);

}  // namespace latte

#endif  // LATTE_CORE_TRAPDOOR_FF_SAMPLING_H_
