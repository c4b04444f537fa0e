#include "core/trapdoor/limb_product.h"

#include <cmath>

#include "core/ring/fft.h"

namespace latte {
namespace {

constexpr int kLimbBits = 16;
// A product's coefficients are up to 2^6 times those of its factors, so the remainder is that
// small.
constexpr int kFractionBits = 6;
// A coarse sum has coefficients of about 2^19, and so errs by about 2^-33.
constexpr double kGrid = 0x1p-22;

double StepOf(size_t limb) {
  return std::ldexp(1, kLimbBits * static_cast<int>(limb) - kFractionBits);
}

// The nearest multiple of `step`, a power of two.
LATTE_INLINE Lanes RoundTo(Lanes x, double step) {
  return (x + step * kRoundingShift) - step * kRoundingShift;
}

PolynomialRow CutFactor(size_t limbs, Polynomial wide_spectrum) {
  const size_t n = wide_spectrum.size() / 2;
  InverseWideFft(wide_spectrum);
  PolynomialRow parts(1 + 2 * limbs, Polynomial(n));
  for (size_t limb = 0; limb < limbs; ++limb) {
    RunKernel([n, in = wide_spectrum.data(), whole = parts[0].data(),
               coarse = parts[1 + 2 * limb].data(), fine = parts[2 + 2 * limb].data(),
               period = 1 / StepOf(limb)]() LATTE_KERNEL {
      for (size_t i = 0; i < n; i += kLanes) {
        const DoubleDouble<Lanes> value = ExactSum(Load(in + i), Load(in + n + i));
        const Lanes reduced = value.high - RoundTo(value.high, period);
        const Lanes on_grid = RoundTo(reduced, kGrid * period);
        Store(value.high, whole + i);
        Store(on_grid, coarse + i);
        Store((reduced - on_grid) + value.low, fine + i);
      }
    });
  }
  for (Polynomial& part : parts) Fft(part);
  return parts;
}

}  // namespace

size_t LimbsFor(double sigma_max) {
  return (std::ilogb(sigma_max) + kFractionBits) / kLimbBits + 1;
}

Polynomial LimbSpectra(size_t limbs, PolynomialView fractions, PolynomialView integers) {
  const size_t n = fractions.size();
  Polynomial spectra = Unwritten((1 + limbs) * n);
  RunKernel([=, out = spectra.data(), above = StepOf(limbs)]() LATTE_KERNEL {
    for (size_t i = 0; i < n; i += kLanes) {
      const Lanes fraction = Load(&fractions[i]);
      Lanes taken = Load(&integers[i]);
      double step = above;
      for (size_t place = limbs; place > 0; --place) {
        step /= 1 << kLimbBits;
        const Lanes limb = RoundTo(fraction - taken, step);
        Store(limb, out + place * n + i);
        taken += limb;
      }
      Store(fraction - taken, out + i);
    }
  });
  for (size_t at = 0; at < spectra.size(); at += n) Fft(PolynomialSpan(spectra).subspan(at, n));
  return spectra;
}

LimbFactor::LimbFactor(size_t limbs, Polynomial wide_spectrum)
    : degree_(wide_spectrum.size() / 2), spectra_(CutFactor(limbs, std::move(wide_spectrum))) {}

void LimbFactor::Accumulate(PolynomialView spectra, Polynomial& sum) const {
  const bool is_first = sum.empty();
  const size_t n = degree_;
  if (is_first) sum = Unwritten(2 * n);
  RunKernel([=, start = spectra_.Read(), coarse_sum = AsComplex(PolynomialSpan(sum).first(n)),
             fine_sum = AsComplex(PolynomialSpan(sum).last(n))]() LATTE_KERNEL {
    WovenSpectra::Reader own = start;
    for (size_t i = 0; i < n / 2; i += kLineSize) {
      Complex<Line> coarse{}, fine = AsComplex(spectra.first(n)).Get<Line>(i) * own.Next();
      for (size_t at = n; at < spectra.size(); at += n) {
        const Complex<Line> limb = AsComplex(spectra.subspan(at, n)).Get<Line>(i);
        coarse = AddProduct(coarse, limb, own.Next());
        fine = AddProduct(fine, limb, own.Next());
      }
      coarse_sum.Set(i, is_first ? coarse : coarse + coarse_sum.Get<Line>(i));
      fine_sum.Set(i, is_first ? fine : fine + fine_sum.Get<Line>(i));
    }
  });
}

void FinishProducts(PolynomialSpan sum) {
  const PolynomialSpan coarse = sum.first(sum.size() / 2);
  InverseFft(coarse);
  InverseFft(sum.last(coarse.size()));
  RunKernel([=]() LATTE_KERNEL {
    for (size_t i = 0; i < coarse.size(); i += kLanes)
      Store(RoundTo(Load(&coarse[i]), kGrid), &coarse[i]);
  });
}

}  // namespace latte
