// Arithmetic modulo x^n + 1 and q, in constant time. These moduli are only 1 mod n/2, which is
// too little for Ring's NTT. They are so small, though, that the FFT multiplies exactly.
#ifndef LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_ARITHMETIC_H_
#define LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_ARITHMETIC_H_

#include <optional>

#include "core/base/lanes.h"
#include "core/ring/polynomial.h"
#include "core/schemes/ntru_plus_sign/parameters.h"

namespace latte::ntru_plus_sign {

// Applies a LATTE_KERNEL function of Lanes to polynomials, coefficient by coefficient.
template <typename Function, typename... Rest>
Polynomial Map(Function function, PolynomialView first, const Rest&... rest) {
  Polynomial result(first.size());
  RunKernel([function, first, ... rest = rest.data(), out = result.data()]() LATTE_KERNEL {
    for (size_t i = 0; i < first.size(); i += kLanes) {
      Store(function(Load(&first[i]), Load(rest + i)...), out + i);
    }
  });
  return result;
}

// floor(x / m), for integers |x| < 2^40 and a public m. The added half keeps clear of ties.
LATTE_INLINE Lanes FloorQuotient(Lanes x, double m) {
  return Round(MulAdd(x + 0.5, Lanes(1 / m), Lanes(-0.5)));
}

// x mod m, in [0, m).
LATTE_INLINE Lanes Residue(Lanes x, double m) { return MulAdd(FloorQuotient(x, m), Lanes(-m), x); }

// x / m to the nearest integer, with a tie going up.
LATTE_INLINE Lanes NearestQuotient(Lanes x, double m) {
  return Round(MulAdd(x + 0.25, Lanes(1 / m), Lanes(0)));
}

// x mod m, in [-m/2, m/2).
LATTE_INLINE Lanes CentredResidue(Lanes x, double m) {
  return MulAdd(NearestQuotient(x, m), Lanes(-m), x);
}

// The paper's [x mod q]_d mod p.
struct HighBits {
  explicit HighBits(const Parameters& set) : q(set.modulus), step(set.step()), p(set.steps()) {}

  LATTE_INLINE Lanes operator()(Lanes x) const {
    return Residue(NearestQuotient(Residue(x, q), step), p);
  }

  double q;
  double step;
  double p;
};

// The product over the integers, from two spectra. With coefficients below 2^12 the factors' norms
// multiply to under 2^34, and the error before rounding is under 2^-12.
Polynomial ExactProduct(PolynomialView a_spectrum, PolynomialView b_spectrum);

// These take and give centred coefficients.
Polynomial ProductModQ(PolynomialView a, PolynomialView b, int q);
// It reveals only whether there is an inverse.
std::optional<Polynomial> InverseModQ(PolynomialView a, int q);

}  // namespace latte::ntru_plus_sign

#endif  // LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_ARITHMETIC_H_
