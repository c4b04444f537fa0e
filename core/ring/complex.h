// Complex numbers over doubles, vectors or double-doubles, and their place in a spectrum.
#ifndef LATTE_CORE_RING_COMPLEX_H_
#define LATTE_CORE_RING_COMPLEX_H_

#include "core/ring/double_double.h"

namespace latte {

template <typename Real>
struct Complex {
  Real re;
  Real im;
};

template <typename Real>
LATTE_INLINE Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.re + b.re, a.im + b.im};
}

template <typename Real>
LATTE_INLINE Complex<Real> operator-(Complex<Real> a, Complex<Real> b) {
  return {a.re - b.re, a.im - b.im};
}

template <typename Real>
LATTE_INLINE Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
  return {MulAdd(a.re, b.re, -(a.im * b.im)), MulAdd(a.re, b.im, a.im * b.re)};
}

// sum + a b.
template <typename Real>
LATTE_INLINE Complex<Real> AddProduct(Complex<Real> sum, Complex<Real> a, Complex<Real> b) {
  return {MulAdd(a.re, b.re, MulAdd(-a.im, b.im, sum.re)),
          MulAdd(a.re, b.im, MulAdd(a.im, b.re, sum.im))};
}

// sum + a times a real number.
template <typename Real>
LATTE_INLINE Complex<Real> AddScaled(Complex<Real> sum, Complex<Real> a, Real factor) {
  return {MulAdd(a.re, factor, sum.re), MulAdd(a.im, factor, sum.im)};
}

template <typename Real, typename Factor>
LATTE_INLINE Complex<Real> Scale(Complex<Real> a, Factor factor) {
  return {a.re * factor, a.im * factor};
}

template <typename Real>
LATTE_INLINE Complex<Real> Conjugate(Complex<Real> a) {
  return {a.re, -a.im};
}

template <typename Real>
LATTE_INLINE Real SquaredMagnitude(Complex<Real> a) {
  return MulAdd(a.re, a.re, a.im * a.im);
}

// Reads and writes `count` complex numbers that are stored as all real parts, then all imaginary
// parts. V is double for one number, or Lanes for four. `Double` may be const.
template <typename Double>
struct ComplexArray {
  template <typename V = Lanes>
  LATTE_INLINE Complex<V> Get(size_t i) const {
    return {Load<V>(data + i), Load<V>(data + count + i)};
  }
  template <typename V>
  LATTE_INLINE void Set(size_t i, Complex<V> value) const {
    Store(value.re, data + i);
    Store(value.im, data + count + i);
  }

  Double* data;
  size_t count;
};

// The same in double-double: an array of high parts, then one of low parts.
template <typename Double>
struct WideComplexArray {
  template <typename V = Lanes>
  LATTE_INLINE Complex<DoubleDouble<V>> Get(size_t i) const {
    return {{Load<V>(data + i), Load<V>(data + 2 * count + i)},
            {Load<V>(data + count + i), Load<V>(data + 3 * count + i)}};
  }
  template <typename V>
  LATTE_INLINE void Set(size_t i, Complex<DoubleDouble<V>> value) const {
    Store(value.re.high, data + i);
    Store(value.im.high, data + count + i);
    Store(value.re.low, data + 2 * count + i);
    Store(value.im.low, data + 3 * count + i);
  }

  Double* data;
  size_t count;
};

template <typename Doubles>
LATTE_INLINE auto AsComplex(Doubles&& doubles) {
  return ComplexArray<std::remove_pointer_t<decltype(doubles.data())>>{doubles.data(),
                                                                       doubles.size() / 2};
}

template <typename Doubles>
LATTE_INLINE auto AsWideComplex(Doubles& doubles) {
  return WideComplexArray<std::remove_pointer_t<decltype(doubles.data())>>{doubles.data(),
                                                                           doubles.size() / 4};
}

}  // namespace latte

#endif  // LATTE_CORE_RING_COMPLEX_H_
