// The layers of two-way butterflies that both rings' Fourier transforms are made of. An Array is a
// ComplexArray or a WideComplexArray, and Roots is a table of the same kind, laid out as FftRoots.
#ifndef LATTE_CORE_RING_FFT_LAYERS_H_
#define LATTE_CORE_RING_FFT_LAYERS_H_

#include <functional>

#include "core/ring/complex.h"

namespace latte::fft_layers {

using Wide = DoubleDouble<double>;

// exp(i pi turn) for a turn in [0, 1], by the Taylor series around pi/2.
LATTE_INLINE Complex<Wide> UnitRoot(Wide turn) {
  constexpr Wide kPi{0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};
  constexpr Wide kOne{1, 0};
  const Wide angle = Normalise(kPi * (turn - Wide{0.5, 0}));
  Complex<Wide> sum{kOne, {0, 0}};
  for (int term = 36; term >= 1; --term) {
    const Wide factor = Normalise(angle * Reciprocal(Wide{static_cast<double>(term), 0}));
    sum = {Normalise(kOne - sum.im * factor), Normalise(sum.re * factor)};
  }
  return {-sum.im, sum.re};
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

// Merges four parts into two by the `inner` root and those into one, or splits them the same way.
// The second root of the outer layer is a quarter turn after the first.
template <bool kMerge, typename Value>
LATTE_INLINE void TwoLayers(Value inner, Value outer, Value (&x)[4]) {
  if constexpr (kMerge) {
    Butterfly<kMerge>(inner, x[0], x[1]);
    Butterfly<kMerge>(inner, x[2], x[3]);
  }
  Butterfly<kMerge>(outer, x[0], x[2]);
  Butterfly<kMerge>(Value{-outer.im, outer.re}, x[1], x[3]);
  if constexpr (!kMerge) {
    Butterfly<kMerge>(inner, x[0], x[1]);
    Butterfly<kMerge>(inner, x[2], x[3]);
  }
}

// The layers between single values and spectra of four. Transposing gives each lane a spectrum.
// `finish` is applied to each result.
template <bool kMerge, typename Array, typename Roots, typename Finish = std::identity>
LATTE_INLINE void InnerLayers(Array a, Roots roots, Finish finish = {}) {
  const auto inner = BroadcastRoot(roots, 1), outer = BroadcastRoot(roots, 2);
  for (size_t start = 0; start < a.count; start += 4 * kLanes) {
    decltype(a.Get(0)) x[4];
#pragma unroll
    for (size_t k = 0; k < 4; ++k) x[k] = a.Get(start + k * kLanes);
    Transpose(x);
    TwoLayers<kMerge>(inner, outer, x);
    Transpose(x);
#pragma unroll
    for (size_t k = 0; k < 4; ++k) a.Set(start + k * kLanes, finish(x[k]));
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

// OuterLayer for kQuarter and for twice that, in one pass over the memory, and likewise for the
// larger spectra of up to kMost values. Constant distances spare the loop a dozen pointers.
template <bool kMerge, size_t kQuarter, size_t kMost, typename Array, typename Roots>
LATTE_INLINE void OuterLayerPairs(Array a, Roots roots) {
  if constexpr (4 * kQuarter <= kMost) {
    if (4 * kQuarter > a.count) return;
    if constexpr (!kMerge) OuterLayerPairs<kMerge, 4 * kQuarter, kMost>(a, roots);
    for (Array part = a; part.data < a.data + a.count; part.data += 4 * kQuarter) {
#pragma unroll 2
      for (size_t j = 0; j < kQuarter; j += kLanes) {
        decltype(a.Get(0)) x[4];
#pragma unroll
        for (size_t k = 0; k < 4; ++k) x[k] = part.Get(k * kQuarter + j);
        TwoLayers<kMerge>(roots.Get(kQuarter + j), roots.Get(2 * kQuarter + j), x);
#pragma unroll
        for (size_t k = 0; k < 4; ++k) part.Set(k * kQuarter + j, x[k]);
      }
    }
    if constexpr (kMerge) OuterLayerPairs<kMerge, 4 * kQuarter, kMost>(a, roots);
  }
}

}  // namespace latte::fft_layers

#endif  // LATTE_CORE_RING_FFT_LAYERS_H_
