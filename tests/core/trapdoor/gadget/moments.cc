#include "tests/core/trapdoor/gadget/moments.h"

#include <algorithm>

#include "core/ring/fft.h"

namespace latte::gadget {

Moments::Moments(const TrapdoorColumns& columns, double s, double c) : s_(s), c_(c) {
  for (const auto& [e, r] : columns) spectra_.push_back({SpectrumOf(e), SpectrumOf(r)});
}

void Moments::Add(const PolynomialRow& x) {
  size_ = x.size();
  roots_ = x[0].size() / 2;
  sums_.resize(roots_ * size_);
  products_.resize(roots_ * size_ * size_);
  ++count_;
  PolynomialRow spectra;
  for (const Polynomial& a : x) spectra.push_back(SpectrumOf(a));
  // So that a value has the variance of a coefficient.
  const double scale = 1 / std::sqrt(2.0 * roots_);
  std::vector<Value> values(size_);
  for (size_t root = 0; root < roots_; ++root) {
    for (size_t i = 0; i < size_; ++i) {
      values[i] = scale * Value(spectra[i][root], spectra[i][roots_ + root]);
      sums_[root * size_ + i] += values[i];
      for (size_t j = 0; j <= i; ++j) {
        products_[(root * size_ + i) * size_ + j] += values[i] * std::conj(values[j]);
      }
    }
  }
}

// An entry of (T; I).
Moments::Value Moments::Lift(size_t root, size_t row, size_t column) const {
  if (row >= 2) return row - 2 == column ? 1 : 0;
  return {spectra_[column][row][root], spectra_[column][row][roots_ + root]};
}

Moments::Value Moments::Gram(size_t root, size_t i, size_t j) const {
  Value sum = 0;
  for (size_t m = 0; m < spectra_.size(); ++m)
    sum += Lift(root, i, m) * std::conj(Lift(root, j, m));
  return sum;
}

Moments::Value Moments::Expected(size_t root, size_t i, size_t j) const {
  return (i == j ? s_ * s_ : 0) - c_ * c_ * Gram(root, i, j);
}

Moments::Value Moments::Excess(size_t root, size_t i, size_t j) const {
  return products_[(root * size_ + i) * size_ + j] / (1.0 * count_) - Expected(root, i, j);
}

double Moments::WorstEntryZ() const {
  double worst = 0;
  const auto judge = [&](Value excess, double real_variance, double imaginary_variance) {
    worst = std::max({worst, std::abs(excess.real()) / std::sqrt(real_variance / count_),
                      std::abs(excess.imag()) / std::sqrt(imaginary_variance / count_)});
  };
  for (size_t root = 0; root < roots_; ++root) {
    for (size_t i = 0; i < size_; ++i) {
      const double variance = Expected(root, i, i).real();
      judge(sums_[root * size_ + i] / (1.0 * count_), variance / 2, variance / 2);
      judge(Excess(root, i, i), variance * variance, variance * variance);
      for (size_t j = 0; j < i; ++j) {
        const double product = variance * Expected(root, j, j).real();
        const double skew = std::pow(Expected(root, i, j), 2).real();
        judge(Excess(root, i, j), (product + skew) / 2, (product - skew) / 2);
      }
    }
  }
  return worst;
}

// Takes entries as uncorrelated, as they are for a spherical distribution.
template <typename Weight>
double Moments::ProjectionZ(Weight weight) const {
  double sum = 0, variance = 0;
  for (size_t root = 0; root < roots_; ++root) {
    for (size_t i = 0; i < size_; ++i) {
      for (size_t j = 0; j <= i; ++j) {
        const Value w = weight(root, i, j);
        sum += (std::conj(w) * Excess(root, i, j)).real();
        variance +=
            std::norm(w) * (Expected(root, i, i) * Expected(root, j, j)).real() / (i == j ? 1 : 2);
      }
    }
  }
  return std::abs(sum) / std::sqrt(variance / count_);
}

double Moments::TraceZ() const {
  return ProjectionZ([](size_t /*root*/, size_t i, size_t j) { return i == j ? 1.0 : 0.0; });
}

double Moments::TrapdoorZ() const {
  const double mean = 2.0 * roots_ * spectra_.size() * kTrapdoorSigma * kTrapdoorSigma;
  return std::max(ProjectionZ([&](size_t root, size_t i, size_t j) {
                    return i < 2 ? Gram(root, i, j) - (i == j ? mean : 0) : 0;
                  }),
                  ProjectionZ([&](size_t root, size_t i, size_t j) {
                    return i >= 2 && j < 2 ? Gram(root, i, j) : 0;
                  }));
}

}  // namespace latte::gadget
