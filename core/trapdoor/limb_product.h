// Products of real polynomials modulo 1, to about 2^-52 however large they are, from FFTs in
// double.
//
// One factor is cut into limbs of 16 bits and a small remainder. A limb is its step times integers,
// so the other factor matters only modulo 1 / step. That is cut in two. The coarse products lie on
// a grid whose step is far above the FFT's error, so rounding makes their sum exact. The fine
// products are so small that their error does not matter. All of it takes constant time.
#ifndef LATTE_CORE_TRAPDOOR_LIMB_PRODUCT_H_
#define LATTE_CORE_TRAPDOOR_LIMB_PRODUCT_H_

#include <cstddef>

#include "core/ring/polynomial.h"
#include "core/trapdoor/woven_spectra.h"

namespace latte {

// How many limbs the errors of a sampler need, if its sigma is at most `sigma_max`.
size_t LimbsFor(double sigma_max);

// The spectra of the remainder of `fractions - integers`, and then of its limbs from the smallest
// up. They add up to the spectrum of the whole. Both arguments are in leaf order.
Polynomial LimbSpectra(size_t limbs, PolynomialView fractions, PolynomialView integers);

// A fixed factor, with coefficients of about 1 or less.
class LimbFactor {
 public:
  LimbFactor(size_t limbs, Polynomial wide_spectrum);

  // Adds its product with what LimbSpectra gave to `sum`: a coarse spectrum, then a fine one. An
  // empty `sum` counts as 0.
  void Accumulate(PolynomialView spectra, Polynomial& sum) const;

 private:
  size_t degree_;
  // Its own spectrum, then a coarse and a fine one for each limb.
  WovenSpectra spectra_;
};

// Turns such a sum into a wide polynomial in leaf order, which equals it modulo 1.
void FinishProducts(PolynomialSpan sum);

}  // namespace latte

#endif  // LATTE_CORE_TRAPDOOR_LIMB_PRODUCT_H_
