#ifndef LATTE_CORE_RING_MODULUS_H_
#define LATTE_CORE_RING_MODULUS_H_

#include "core/base/lanes.h"

namespace latte {

// Exact arithmetic modulo an odd q < 2^39 on integers held in doubles, for use inside kernels.
struct Modulus {
  explicit Modulus(uint64_t modulus) : q(static_cast<double>(modulus)), inverse(1 / q) {}

  // The residue in (-q/2, q/2), for |x| < 2^51. The quotient errs by less than 1/4q, and x/q is
  // at least 1/2q away from a tie, so it always rounds the right way.
  template <typename V>
  LATTE_INLINE V Reduce(V x) const {
    const V quotient = MulAdd(x, V(inverse), V(kRoundingShift)) - kRoundingShift;
    return MulAdd(quotient, V(-q), x);
  }

  // A residue of a * b below q in magnitude, for |a| < 2^51 and |b| <= q/2.
  template <typename V>
  LATTE_INLINE V Multiply(V a, V b) const {
    const V high = a * b;
    return Reduce(high) + MulAdd(a, b, -high);
  }

  double q;
  double inverse;
};

}  // namespace latte

#endif  // LATTE_CORE_RING_MODULUS_H_
