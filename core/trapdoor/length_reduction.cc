#include "core/trapdoor/length_reduction.h"

#include "core/ring/fft.h"
#include "core/trapdoor/big_polynomial.h"

namespace latte {
namespace {

using Value = Complex<Lanes>;

// Double precision finds a multiplier this small to within a rounding tie. A larger one may be
// off in its low bits, and calls for another pass.
constexpr double kExactMultiplier = 0x1p36;
constexpr int kMaxPasses = 4;

LATTE_INLINE Value InnerProduct(const PolynomialRow& a, const PolynomialRow& b, size_t at) {
  Value sum{};
  for (size_t k = 0; k < a.size(); ++k) {
    sum = sum + AsComplex(a[k]).Get(at) * Conjugate(AsComplex(b[k]).Get(at));
  }
  return sum;
}

// The spectra of the last row's projection, as a combination of the other rows.
PolynomialRow Projection(const Basis& spectra) {
  PolynomialRow shares(spectra.size() - 1, Polynomial(spectra[0][0].size()));
  RunKernel([&spectra, &shares]() LATTE_KERNEL {
    const PolynomialRow &first = spectra[0], &last = spectra.back();
    for (size_t at = 0; at < first[0].size() / 2; at += kLanes) {
      const Lanes first_length = InnerProduct(first, first, at).re;
      const Value on_first = InnerProduct(last, first, at);
      if (shares.size() == 1) {
        AsComplex(shares[0]).Set(at, Scale(on_first, 1 / first_length));
        continue;
      }
      // Cramer's rule.
      const PolynomialRow& second = spectra[1];
      const Lanes second_length = InnerProduct(second, second, at).re;
      const Value on_second = InnerProduct(last, second, at);
      const Value cross = InnerProduct(second, first, at);
      const Lanes inverse = 1 / (first_length * second_length - SquaredMagnitude(cross));
      AsComplex(shares[0]).Set(at,
                               Scale(Scale(on_first, second_length) - on_second * cross, inverse));
      AsComplex(shares[1]).Set(
          at, Scale(Scale(on_second, first_length) - on_first * Conjugate(cross), inverse));
    }
  });
  return shares;
}

PolynomialRow SpectraOf(const PolynomialRow& row) {
  PolynomialRow spectra;
  for (const Polynomial& entry : row) spectra.push_back(SpectrumOf(entry));
  return spectra;
}

}  // namespace

void ReduceLastRow(Basis& basis) {
  Basis spectra;
  for (const PolynomialRow& row : basis) spectra.push_back(SpectraOf(row));
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    const PolynomialRow shares = Projection(spectra);
    double largest = 0;
    for (size_t i = 0; i < shares.size(); ++i) {
      Polynomial multiplier = CoefficientsOf(shares[i]);
      for (double& coefficient : multiplier) coefficient = Round(coefficient);
      largest = std::max(largest, LargestMagnitude(multiplier));
      for (size_t k = 0; k < basis.size(); ++k) {
        AddExactProduct(multiplier, basis[i][k], -1, basis.back()[k]);
      }
    }
    if (largest < kExactMultiplier) return;
    spectra.back() = SpectraOf(basis.back());
  }
}

}  // namespace latte
