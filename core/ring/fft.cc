#include "core/ring/fft.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/log/absl_check.h"
#include "core/ring/fft_layers.h"
#include "core/ring/ternary_fft.h"

namespace latte {
namespace {

// Of SpectrumOf and CoefficientsOf. The rest stops at kMaxDegree.
constexpr size_t kMaxLongDegree = 8192;
using fft_layers::InnerLayers, fft_layers::OuterLayer, fft_layers::OuterLayerPairs,
    fft_layers::UnitRoot;

// Each table is made on first use, so only long transforms wait for the long one.
template <size_t kMaxValues = kMaxDegree / 2>
WideComplexArray<const double> WideRoots() {
  // Spacing the table's four arrays by a power of two would map them to the same cache sets.
  constexpr size_t kRootCount = kMaxValues + 40;
  alignas(64) static const auto table = [] {
    std::array<double, 4 * kRootCount> roots{};
    RunKernel([out = AsWideComplex(roots)]() LATTE_KERNEL {
      for (size_t m = 2; m <= kMaxValues; m *= 2) {
        for (size_t j = 0; j < m / 2; ++j) {
          out.Set(m / 2 + j, UnitRoot({(4.0 * j + 1) / (2.0 * m), 0}));
        }
      }
    });
    return roots;
  }();
  return AsWideComplex(table);
}

ComplexArray<const double> RootsFor(size_t degree) {
  ABSL_CHECK(degree <= kMaxLongDegree);
  const auto roots = degree <= kMaxDegree ? WideRoots() : WideRoots<kMaxLongDegree / 2>();
  return {roots.data, roots.count};
}

// The largest spectrum that is made two layers at a time. Four wide values would not fit in the
// registers.
template <typename Array>
constexpr size_t kMostPaired =
    std::is_same_v<Array, ComplexArray<double>> ? kMaxDegree / 2 : kLanes;

// Where the pairs of layers end: at a power of four.
template <typename Array>
size_t PairedSize(Array a) {
  return std::min(size_t{1} << (std::countr_zero(a.count) & ~1), kMostPaired<Array>);
}

template <typename Array, typename Roots>
void Forward(Array a, Roots roots) {
  if (IsTernary(a.count)) return TernaryFft(a);
  RunKernel([=, paired = PairedSize(a)]() LATTE_KERNEL {
    InnerLayers<true>(a, roots);
    OuterLayerPairs<true, kLanes, kMostPaired<Array>>(a, roots);
    for (size_t half = paired; half < a.count; half *= 2) OuterLayer<true>(a, roots, half);
  });
}

template <typename Array, typename Roots>
void Inverse(Array a, Roots roots) {
  if (IsTernary(a.count)) return InverseTernaryFft(a);
  RunKernel([=, paired = PairedSize(a)]() LATTE_KERNEL {
    for (size_t half = a.count / 2; half >= paired; half /= 2) OuterLayer<false>(a, roots, half);
    OuterLayerPairs<false, kLanes, kMostPaired<Array>>(a, roots);
    const double scale = 1.0 / static_cast<double>(a.count);
    InnerLayers<false>(a, roots, [=](auto value) LATTE_KERNEL { return Scale(value, scale); });
  });
}

}  // namespace

ComplexArray<const double> FftRoots() { return RootsFor(kMaxDegree); }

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

void ToLeafOrder(PolynomialView from, PolynomialSpan to) {
  if (IsTernary(from.size())) return ToTernaryLeafOrder(from, to);
  SwapLeafOrder(from, to);
}

void FromLeafOrder(PolynomialView from, PolynomialSpan to) {
  if (IsTernary(from.size())) return FromTernaryLeafOrder(from, to);
  SwapLeafOrder(from, to);
}

void Fft(PolynomialSpan a) { Forward(AsComplex(a), RootsFor(a.size())); }

void InverseFft(PolynomialSpan a) { Inverse(AsComplex(a), RootsFor(a.size())); }

Polynomial SpectrumOf(PolynomialView coefficients) {
  Polynomial spectrum(coefficients.size());
  ToLeafOrder(coefficients, spectrum);
  Fft(spectrum);
  return spectrum;
}

Polynomial CoefficientsOf(PolynomialView spectrum) {
  Polynomial leaves = CopyOf(spectrum), coefficients(spectrum.size());
  InverseFft(leaves);
  FromLeafOrder(leaves, coefficients);
  return coefficients;
}

void WideFft(PolynomialSpan a) { Forward(AsWideComplex(a), WideRoots()); }

void InverseWideFft(PolynomialSpan a) { Inverse(AsWideComplex(a), WideRoots()); }

Polynomial WideSpectrumOf(PolynomialView coefficients) {
  Polynomial spectrum(2 * coefficients.size());
  ToLeafOrder(coefficients, spectrum);
  WideFft(spectrum);
  return spectrum;
}

}  // namespace latte
