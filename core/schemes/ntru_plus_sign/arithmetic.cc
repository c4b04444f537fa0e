#include "core/schemes/ntru_plus_sign/arithmetic.h"

#include "core/base/constant_time.h"
#include "core/ring/fft.h"
#include "core/ring/ring.h"

namespace latte::ntru_plus_sign {

Polynomial ExactProduct(PolynomialView a_spectrum, PolynomialView b_spectrum) {
  Polynomial spectrum(a_spectrum.size());
  RunKernel([a = AsComplex(a_spectrum), b = AsComplex(b_spectrum), out = AsComplex(spectrum)]()
                LATTE_KERNEL {
                  for (size_t i = 0; i < out.count; i += kLanes) out.Set(i, a.Get(i) * b.Get(i));
                });
  return Map([](Lanes x) LATTE_KERNEL { return Round(x); }, CoefficientsOf(spectrum));
}

Polynomial ProductModQ(PolynomialView a, PolynomialView b, int q) {
  return Map([q](Lanes x) LATTE_KERNEL { return CentredResidue(x, q); },
             ExactProduct(SpectrumOf(a), SpectrumOf(b)));
}

std::optional<Polynomial> InverseModQ(PolynomialView a, int q) {
  const size_t n = a.size();
  if (q % (2 * n) == 1) {
    const Ring& ring = Ring::Get(n, q);
    const Polynomial values = ring.NttOf(a);
    Polynomial inverse = ring.Inverse(values);
    // The verdict is the same for every key that is ever used.
    if (Declassified(Differs(ring.Product(values, inverse), Polynomial(n, 1))) != 0) {
      return std::nullopt;
    }
    ring.FromNtt(inverse);
    return inverse;
  }

  // 1 / a(x) = a(-x) / (a(x) a(-x)), whose divisor is a polynomial in x^2 of half the degree.
  const Polynomial mirror = Map([](Lanes x) LATTE_KERNEL { return x * Lanes{1, -1, 1, -1}; }, a);
  Polynomial spread = ProductModQ(a, mirror, q), divisor(n / 2);
  for (size_t i = 0; i < n / 2; ++i) divisor[i] = spread[2 * i];
  const std::optional<Polynomial> inverse = InverseModQ(divisor, q);
  if (!inverse.has_value()) return std::nullopt;
  for (size_t i = 0; i < n / 2; ++i) spread[2 * i] = (*inverse)[i];
  return ProductModQ(mirror, spread, q);
}

}  // namespace latte::ntru_plus_sign
