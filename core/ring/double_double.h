// About 104 bits of precision from pairs of doubles, or of vectors of them, without branches.
#ifndef LATTE_CORE_RING_DOUBLE_DOUBLE_H_
#define LATTE_CORE_RING_DOUBLE_DOUBLE_H_

#include "core/base/lanes.h"

namespace latte {

// The number high + low. Operators do not renormalise, so their error is relative to their
// operands and not to their result. That suits sums over a whole polynomial, and saves a third.
template <typename V>
struct DoubleDouble {
  V high;
  V low;
};

// Knuth's error-free sum.
template <typename V>
LATTE_INLINE DoubleDouble<V> ExactSum(V a, V b) {
  const V sum = a + b;
  const V b_share = sum - a;
  return {sum, (a - (sum - b_share)) + (b - b_share)};
}

template <typename V>
LATTE_INLINE DoubleDouble<V> Normalise(DoubleDouble<V> a) {
  return ExactSum(a.high, a.low);
}

template <typename V>
LATTE_INLINE V ToDouble(DoubleDouble<V> a) {
  return a.high + a.low;
}

template <typename V>
LATTE_INLINE DoubleDouble<V> operator-(DoubleDouble<V> a) {
  return {-a.high, -a.low};
}

template <typename V>
LATTE_INLINE DoubleDouble<V> operator+(DoubleDouble<V> a, DoubleDouble<V> b) {
  const DoubleDouble<V> sum = ExactSum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

template <typename V>
LATTE_INLINE DoubleDouble<V> operator-(DoubleDouble<V> a, DoubleDouble<V> b) {
  return a + -b;
}

template <typename V>
LATTE_INLINE DoubleDouble<V> operator*(DoubleDouble<V> a, DoubleDouble<V> b) {
  const V product = a.high * b.high;
  return {product, MulAdd(a.high, b.low, MulAdd(a.low, b.high, MulAdd(a.high, b.high, -product)))};
}

template <typename V>
LATTE_INLINE DoubleDouble<V> MulAdd(DoubleDouble<V> a, DoubleDouble<V> b, DoubleDouble<V> c) {
  return a * b + c;
}

// Exact, for a power of two.
template <typename V>
LATTE_INLINE DoubleDouble<V> operator*(DoubleDouble<V> a, double power_of_two) {
  return {a.high * power_of_two, a.low * power_of_two};
}

// 1/a for a > 0, by Newton's method: division instructions may take data-dependent time.
template <typename V>
LATTE_INLINE DoubleDouble<V> Reciprocal(DoubleDouble<V> a) {
  using Bits = decltype(V() < V());
  using Word = std::conditional_t<std::is_same_v<V, double>, int64_t, Bits>;
  a = Normalise(a);
  // Negating the exponent field is right to within 1/8, and each step squares the error.
  V guess = __builtin_bit_cast(V, 0x7FE0000000000000 - __builtin_bit_cast(Word, a.high));
  for (int step = 0; step < 5; ++step) guess = MulAdd(guess, MulAdd(-a.high, guess, V(1)), guess);
  const V residual = MulAdd(-a.low, guess, MulAdd(-a.high, guess, V(1)));
  return {guess, guess * residual};
}

}  // namespace latte

#endif  // LATTE_CORE_RING_DOUBLE_DOUBLE_H_
