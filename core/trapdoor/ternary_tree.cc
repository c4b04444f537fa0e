#include "core/trapdoor/ternary_tree.h"

#include "core/ring/ternary_fft.h"

namespace latte {
namespace {

using Real = DoubleDouble<Lanes>;

constexpr size_t kPart = kTernaryPartSize;

// `inverse` is that of the sum of the three.
LATTE_INLINE Complex<Lanes> Skew(const Real (&x)[3], Real inverse) {
  const Real half_root_three{kHalfRootThree.high, kHalfRootThree.low};
  return {ToDouble((x[0] - (x[1] + x[2]) * 0.5) * inverse),
          ToDouble((x[1] - x[2]) * inverse * half_root_three)};
}

LATTE_INLINE void StoreReal(Real value, size_t at, Polynomial& to) {
  value = Normalise(value);
  Store(value.high, &to[at]);
  Store(value.low, &to[kPart + at]);
}

SigmaWindow AlongOmega(SigmaWindow window) {
  window.sigma_min /= kHalfRootThree.high;
  window.sigma_max /= kHalfRootThree.high;
  return window;
}

}  // namespace

TernaryTree::TernaryTree(PolynomialView diagonal, double sigma, const SigmaWindow& window)
    : lower_(kTernaryDegree), omega_sampler_(AlongOmega(window)) {
  PolynomialRow parts(3, Polynomial(2 * kPart));
  RunKernel([&parts, diagonal, roots = TernaryFftRoots(), lower = AsComplex(lower_)]()
                LATTE_KERNEL {
                  for (size_t j = 0; j < kPart; j += kLanes) {
                    Real d[3];
                    for (size_t k = 0; k < 3; ++k) {
                      d[k] = {Load(&diagonal[k * kPart + j]), Load(&diagonal[(3 + k) * kPart + j])};
                    }
                    const Real p[3] = {d[1] * d[2], d[0] * d[2], d[0] * d[1]};
                    const Real d_sum = d[0] + d[1] + d[2], p_sum = p[0] + p[1] + p[2];
                    const Real d_inverse = Reciprocal(d_sum), p_inverse = Reciprocal(p_sum);
                    StoreReal(d_sum * Real{kOneThird.high, kOneThird.low}, j, parts[0]);
                    StoreReal(p_sum * d_inverse, j, parts[1]);
                    StoreReal(d[0] * p[0] * p_inverse * Real{3, 0}, j, parts[2]);

                    const Complex<Lanes> zeta = roots.Get(kPart + j), skew = Skew(d, d_inverse);
                    lower.Set(j, zeta * skew);
                    lower.Set(kPart + j, roots.Get(2 * kPart + j) * Conjugate(skew));
                    lower.Set(2 * kPart + j, zeta * Skew(p, -p_inverse));
                  }
                });
  for (Polynomial& part : parts) {
    children_.emplace_back(std::move(part), sigma, window, TernaryFftRoots());
  }
}

unsigned TernaryTree::misses_window() const {
  unsigned misses = 0;
  for (const LdlTree& child : children_) misses |= child.misses_window();
  return misses;
}

}  // namespace latte
