// The butterfly networks behind Ring::ToNtt and Ring::FromNtt.
#ifndef LATTE_CORE_RING_NTT_H_
#define LATTE_CORE_RING_NTT_H_

#include "core/ring/modulus.h"
#include "core/ring/polynomial.h"

namespace latte {

inline constexpr size_t kMaxNttDegree = 1 << 17;

// The table of roots for a transform, from the first n powers of psi or of its inverse.
std::vector<double> ArrangeNttRoots(PolynomialView powers);

// `from` may be `a`.
void ForwardNtt(Modulus mod, PolynomialView roots, PolynomialView from, PolynomialSpan a);
void InverseNtt(Modulus mod, PolynomialView roots, double inverse_degree, PolynomialSpan a);

}  // namespace latte

#endif  // LATTE_CORE_RING_NTT_H_
