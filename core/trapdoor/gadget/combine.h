#ifndef LATTE_CORE_TRAPDOOR_GADGET_COMBINE_H_
#define LATTE_CORE_TRAPDOOR_GADGET_COMBINE_H_

#include "core/base/lanes.h"
#include "core/ring/polynomial.h"

namespace latte::gadget {

// sum += factor * a, over the reals: exact for integers below 2^53.
inline void AddMultiple(double factor, PolynomialView a, PolynomialSpan sum) {
  RunKernel([=]() LATTE_KERNEL {
    for (size_t i = 0; i < sum.size(); i += kLanes) {
      Store(MulAdd(Load(&a[i]), Lanes(factor), Load(&sum[i])), &sum[i]);
    }
  });
}

}  // namespace latte::gadget

#endif  // LATTE_CORE_TRAPDOOR_GADGET_COMBINE_H_
