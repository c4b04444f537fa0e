// The butterfly networks behind Ring::ToNtt and Ring::FromNtt.
#ifndef LATTE_CORE_RING_NTT_H_
#define LATTE_CORE_RING_NTT_H_

#include "core/ring/modulus.h"
#include "core/ring/polynomial.h"

namespace latte {

// Where psi^exponent belongs in a table of roots.
size_t NttRootIndex(size_t exponent, size_t degree);

void ForwardNtt(Modulus mod, PolynomialView roots, PolynomialSpan a);
void InverseNtt(Modulus mod, PolynomialView inverse_roots, double inverse_degree, PolynomialSpan a);

}  // namespace latte

#endif  // LATTE_CORE_RING_NTT_H_
