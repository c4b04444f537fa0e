#include "tests/core/trapdoor/exact_replay.h"

#include <mpfr.h>

namespace latte {
namespace {

class Real {
 public:
  explicit Real(double x = 0) { mpfr_init_set_d(value_, x, MPFR_RNDN); }
  Real(const Real& other) { mpfr_init_set(value_, other.value_, MPFR_RNDN); }
  Real& operator=(Real other) {
    mpfr_swap(value_, other.value_);
    return *this;
  }
  ~Real() { mpfr_clear(value_); }

  template <typename Function, typename... Reals>
  static Real Of(Function function, const Reals&... arguments) {
    Real result;
    function(result.value_, arguments.value_..., MPFR_RNDN);
    return result;
  }
  long double Rounded() const { return mpfr_get_ld(value_, MPFR_RNDN); }

 private:
  mpfr_t value_;
};

Real operator+(const Real& a, const Real& b) { return Real::Of(mpfr_add, a, b); }
Real operator-(const Real& a, const Real& b) { return Real::Of(mpfr_sub, a, b); }
Real operator*(const Real& a, const Real& b) { return Real::Of(mpfr_mul, a, b); }
Real operator/(const Real& a, const Real& b) { return Real::Of(mpfr_div, a, b); }

struct Number {
  Real re, im;
};

Number Conj(const Number& a) { return {a.re, Real() - a.im}; }
Number operator+(const Number& a, const Number& b) { return {a.re + b.re, a.im + b.im}; }
Number operator-(const Number& a, const Number& b) { return {a.re - b.re, a.im - b.im}; }
Number operator/(const Number& a, const Real& b) { return {a.re / b, a.im / b}; }
Number operator*(const Number& a, const Number& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// A real polynomial of degree n, by its values at exp(i pi (4j + 1) / n) for j < n/2.
using Values = std::vector<Number>;

Number Dot(const std::vector<Values>& a, const std::vector<Values>& b, size_t at) {
  Number sum;
  for (size_t k = 0; k < b.size(); ++k) sum = sum + a[k][at] * Conj(b[k][at]);
  return sum;
}

}  // namespace

struct ExactReplay::State {
  // The j-th point of a polynomial that has `count` values.
  const Number& Point(size_t count, size_t j) const {
    return circle[(4 * j + 1) * (degree / 2 / count)];
  }

  // The polynomial with the coefficients a[start], a[start + step], ...
  Values Evaluate(const Polynomial& a, size_t start = 0, size_t step = 1) const {
    if (2 * step == degree) return {{Real(a[start]), Real(a[start + step])}};
    const Values even = Evaluate(a, start, 2 * step), odd = Evaluate(a, start + step, 2 * step);
    Values values;
    for (size_t j = 0; j < 2 * even.size(); ++j) {
      values.push_back(even[j % even.size()] + Point(2 * even.size(), j) * odd[j % even.size()]);
    }
    return values;
  }

  std::vector<Values> Evaluate(const PolynomialRow& row) const {
    std::vector<Values> values;
    for (const Polynomial& a : row) values.push_back(Evaluate(a));
    return values;
  }

  std::pair<Values, Values> Split(const Values& a) const {
    Values even, odd;
    for (size_t j = 0, half = a.size() / 2; j < half; ++j) {
      even.push_back((a[j] + a[half + j]) / Real(2));
      odd.push_back((a[j] - a[half + j]) * Conj(Point(a.size(), j)) / Real(2));
    }
    return {even, odd};
  }

  // Calls `leaf(d, coordinate)` from left to right, with the vector's Gram-Schmidt coordinates.
  template <typename Leaf>
  void Descend(const Values& d, const Values& coordinate, Leaf& leaf) const {
    if (d.size() == 1) return leaf(d[0].re, coordinate[0]);
    const auto [d0, d1] = Split(d);
    auto [left, right] = Split(coordinate);
    Values d11;
    for (size_t j = 0; j < d0.size(); ++j) {
      const Number l10 = Conj(d1[j]) / d0[j].re;
      d11.push_back(d0[j] - l10 * d1[j]);
      left[j] = left[j] + right[j] * l10;
    }
    Descend(d0, left, leaf);
    Descend(d11, right, leaf);
  }

  size_t degree;
  // exp(i pi k / degree).
  Values circle;
  std::vector<std::vector<Values>> orthogonal;
  std::vector<Values> lengths;
  Table sigmas;
};

ExactReplay::ExactReplay(const Basis& basis, double sigma, int precision_bits)
    : state_(std::make_unique<State>()) {
  mpfr_set_default_prec(precision_bits);
  State& state = *state_;
  state.degree = basis[0][0].size();
  for (size_t k = 0; k < 2 * state.degree; ++k) {
    const Real angle = Real::Of(mpfr_const_pi) * Real(static_cast<double>(k) / state.degree);
    state.circle.push_back({Real::Of(mpfr_cos, angle), Real::Of(mpfr_sin, angle)});
  }
  for (const PolynomialRow& row : basis) {
    std::vector<Values> rest = state.Evaluate(row);
    Values length;
    for (size_t at = 0; at < state.degree / 2; ++at) {
      for (size_t j = 0; j < state.lengths.size(); ++j) {
        const Number share = Dot(rest, state.orthogonal[j], at) / state.lengths[j][at].re;
        for (size_t k = 0; k < rest.size(); ++k)
          rest[k][at] = rest[k][at] - share * state.orthogonal[j][k][at];
      }
      length.push_back(Dot(rest, rest, at));
    }
    auto leaf = [&, &sigmas = state.sigmas.emplace_back()](const Real& d,
                                                           const Number& /*coordinate*/) {
      sigmas.push_back((Real(sigma) / Real::Of(mpfr_sqrt, d)).Rounded());
    };
    state.Descend(length, length, leaf);
    state.orthogonal.push_back(rest);
    state.lengths.push_back(length);
  }
}

ExactReplay::~ExactReplay() = default;

const ExactReplay::Table& ExactReplay::leaf_sigmas() const { return state_->sigmas; }

ExactReplay::Table ExactReplay::Offsets(const PolynomialRow& solution) const {
  const State& state = *state_;
  const std::vector<Values> values = state.Evaluate(solution);
  Table offsets;
  for (size_t row = 0; row < state.lengths.size(); ++row) {
    Values coordinate;
    for (size_t at = 0; at < state.degree / 2; ++at) {
      coordinate.push_back(Dot(values, state.orthogonal[row], at) / state.lengths[row][at].re);
    }
    size_t next = 0;
    auto leaf = [&, &out = offsets.emplace_back(state.degree)](const Real& /*d*/,
                                                               const Number& offset) {
      out[next] = offset.re.Rounded();
      out[state.degree / 2 + next++] = offset.im.Rounded();
    };
    state.Descend(state.lengths[row], coordinate, leaf);
  }
  return offsets;
}

}  // namespace latte
