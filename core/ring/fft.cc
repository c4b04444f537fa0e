#include "core/ring/fft.h"

#include <array>
#include <bit>

namespace latte {
namespace {

constexpr size_t kMaxValues = kMaxDegree / 2;
// Spacing the table's four arrays by a power of two would map them to the same cache sets.
constexpr size_t kRootCount = kMaxValues + 40;
using Wide = DoubleDouble<double>;

// exp(i pi turn), by the Taylor series around pi/2.
LATTE_INLINE Complex<Wide> UnitRoot(double turn) {
  constexpr Wide kPi{0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};
  constexpr Wide kOne{1, 0};
  const Wide angle = Normalise(kPi * Wide{turn - 0.5, 0});
  Complex<Wide> sum{kOne, {0, 0}};
  for (int term = 36; term >= 1; --term) {
    const Wide factor = Normalise(angle * Reciprocal(Wide{static_cast<double>(term), 0}));
    sum = {Normalise(kOne - sum.im * factor), Normalise(sum.re * factor)};
  }
  return {-sum.im, sum.re};
}

WideComplexArray<const double> WideRoots() {
  alignas(64) static const auto table = [] {
    std::array<double, 4 * kRootCount> roots{};
    RunKernel([out = AsWideComplex(roots)]() LATTE_KERNEL {
      for (size_t m = 2; m <= kMaxValues; m *= 2) {
        for (size_t j = 0; j < m / 2; ++j) out.Set(m / 2 + j, UnitRoot((4.0 * j + 1) / (2.0 * m)));
      }
    });
    return roots;
  }();
  return AsWideComplex(table);
}

LATTE_INLINE Lanes Broadcast(double x) { return x; }
LATTE_INLINE DoubleDouble<Lanes> Broadcast(Wide x) { return {x.high, x.low}; }

template <typename Roots>
LATTE_INLINE auto BroadcastRoot(Roots roots, size_t index) {
  const auto root = roots.template Get<double>(index);
  return Complex<decltype(Broadcast(root.re))>{Broadcast(root.re), Broadcast(root.im)};
}

LATTE_INLINE void Transpose(DoubleDouble<Lanes>& a, DoubleDouble<Lanes>& b, DoubleDouble<Lanes>& c,
                            DoubleDouble<Lanes>& d) {
  latte::Transpose(a.high, b.high, c.high, d.high);
  latte::Transpose(a.low, b.low, c.low, d.low);
}
using latte::Transpose;

template <typename Real>
LATTE_INLINE void Transpose(Complex<Real> (&x)[4]) {
  Transpose(x[0].re, x[1].re, x[2].re, x[3].re);
  Transpose(x[0].im, x[1].im, x[2].im, x[3].im);
}

// Merges an even and an odd part, or splits into twice those parts.
template <bool kMerge, typename Value>
LATTE_INLINE void Butterfly(Value root, Value& a, Value& b) {
  if constexpr (kMerge) {
    const Value product = b * root;
    b = a - product;
    a = a + product;
  } else {
    const Value difference = a - b;
    a = a + b;
    b = difference * Conjugate(root);
  }
}

// The layers between single values and spectra of four. Transposing gives each lane a spectrum.
template <bool kMerge, typename Array, typename Roots>
LATTE_INLINE void InnerLayers(Array a, Roots roots) {
  for (size_t start = 0; start < a.count; start += 4 * kLanes) {
    decltype(a.Get(0)) x[4];
#pragma unroll
    for (size_t k = 0; k < 4; ++k) x[k] = a.Get(start + k * kLanes);
    Transpose(x);
    if constexpr (kMerge) {
      Butterfly<kMerge>(BroadcastRoot(roots, 1), x[0], x[1]);
      Butterfly<kMerge>(BroadcastRoot(roots, 1), x[2], x[3]);
    }
    Butterfly<kMerge>(BroadcastRoot(roots, 2), x[0], x[2]);
    Butterfly<kMerge>(BroadcastRoot(roots, 3), x[1], x[3]);
    if constexpr (!kMerge) {
      Butterfly<kMerge>(BroadcastRoot(roots, 1), x[0], x[1]);
      Butterfly<kMerge>(BroadcastRoot(roots, 1), x[2], x[3]);
    }
    Transpose(x);
#pragma unroll
    for (size_t k = 0; k < 4; ++k) a.Set(start + k * kLanes, x[k]);
  }
}

// The layer between spectra of `half` and of 2 `half` values.
template <bool kMerge, typename Array, typename Roots>
LATTE_INLINE void OuterLayer(Array a, Roots roots, size_t half) {
  for (size_t start = 0; start < a.count; start += 2 * half) {
    for (size_t j = 0; j < half; j += kLanes) {
      auto even = a.Get(start + j), odd = a.Get(start + half + j);
      Butterfly<kMerge>(roots.Get(half + j), even, odd);
      a.Set(start + j, even);
      a.Set(start + half + j, odd);
    }
  }
}

template <typename Array, typename Roots>
void Forward(Array a, Roots roots) {
  RunKernel([=]() LATTE_KERNEL {
    InnerLayers<true>(a, roots);
    for (size_t half = kLanes; half < a.count; half *= 2) OuterLayer<true>(a, roots, half);
  });
}

template <typename Array, typename Roots>
void Inverse(Array a, Roots roots) {
  RunKernel([=]() LATTE_KERNEL {
    for (size_t half = a.count / 2; half >= kLanes; half /= 2) OuterLayer<false>(a, roots, half);
    InnerLayers<false>(a, roots);
    const double scale = 1.0 / static_cast<double>(a.count);
    for (size_t i = 0; i < a.count; i += kLanes) a.Set(i, Scale(a.Get(i), scale));
  });
}

}  // namespace

ComplexArray<const double> FftRoots() { return {WideRoots().data, kRootCount}; }

void SwapLeafOrder(PolynomialView from, PolynomialSpan to) {
  // Reversing an index swaps its top two bits with its bottom two: a 4 x 4 transpose.
  RunKernel([=]() LATTE_KERNEL {
    const size_t half = from.size() / 2, quarter = half / 4;
    for (size_t base = 0; base < from.size(); base += half) {
      for (size_t i = 0; i < quarter; i += kLanes) {
        const double* in = &from[base + i];
        double* out = &to[base + (__builtin_bitreverse32(i) >> (32 - std::countr_zero(half)))];
        Lanes a = Load(in), b = Load(in + 2 * quarter), c = Load(in + quarter),
              d = Load(in + 3 * quarter);
        Transpose(a, b, c, d);
        Store(a, out);
        Store(b, out + 2 * quarter);
        Store(c, out + quarter);
        Store(d, out + 3 * quarter);
      }
    }
  });
}

Polynomial SpectrumOf(PolynomialView coefficients) {
  Polynomial spectrum(coefficients.size());
  SwapLeafOrder(coefficients, spectrum);
  Forward(AsComplex(spectrum), FftRoots());
  return spectrum;
}

Polynomial CoefficientsOf(PolynomialView spectrum) {
  Polynomial leaves = CopyOf(spectrum), coefficients(spectrum.size());
  Inverse(AsComplex(leaves), FftRoots());
  SwapLeafOrder(leaves, coefficients);
  return coefficients;
}

void WideFft(PolynomialSpan a) { Forward(AsWideComplex(a), WideRoots()); }

void InverseWideFft(PolynomialSpan a) { Inverse(AsWideComplex(a), WideRoots()); }

Polynomial WideSpectrumOf(PolynomialView coefficients) {
  Polynomial spectrum(2 * coefficients.size());
  SwapLeafOrder(coefficients, spectrum);
  WideFft(spectrum);
  return spectrum;
}

}  // namespace latte
