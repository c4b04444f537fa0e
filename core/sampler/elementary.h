// Logarithm and exponential on vectors, from additions and multiplications alone: no table,
// branch or division whose time could depend on the argument.
#ifndef LATTE_CORE_SAMPLER_ELEMENTARY_H_
#define LATTE_CORE_SAMPLER_ELEMENTARY_H_

#include <array>
#include <numbers>

#include "core/base/lanes.h"

namespace latte {
namespace internal {

// Shortens a Taylor series to kTerms for use on [-radius, radius], by subtracting from it the
// Chebyshev polynomial that cancels each higher term. The result is close to the minimax one.
template <size_t kTerms, typename Coefficient>
consteval std::array<double, kTerms> Economise(long double radius, Coefficient coefficient) {
  std::array<long double, 2 * kTerms> series{};
  for (size_t i = 0; i < series.size(); ++i) series[i] = coefficient(i);
  for (size_t n = series.size() - 1; n >= kTerms; --n) {
    long double term = series[n];
    for (size_t k = 1; 2 * k <= n; ++k) {
      term *= -radius * radius * (n - 2 * k + 2) * (n - 2 * k + 1) / (4 * k * (n - k));
      series[n - 2 * k] -= term;
    }
  }
  std::array<double, kTerms> rounded{};
  for (size_t i = 0; i < kTerms; ++i) rounded[i] = static_cast<double>(series[i]);
  return rounded;
}

// ln(1 + x) / x.
inline constexpr auto kLogSeries =
    Economise<20>(1.0L / 3, [](size_t i) { return (i % 2 == 0 ? 1.0L : -1.0L) / (i + 1); });

// 2^x.
inline constexpr auto kExp2Series = Economise<12>(0.5L, [](size_t i) {
  long double coefficient = 1;
  for (size_t k = 1; k <= i; ++k) coefficient *= std::numbers::ln2_v<long double> / k;
  return coefficient;
});

template <typename V, size_t kTerms>
LATTE_INLINE V Horner(const std::array<double, kTerms>& series, V x) {
  V sum = series[kTerms - 1];
#pragma unroll
  for (size_t i = kTerms - 1; i > 0; --i) sum = MulAdd(sum, x, V(series[i - 1]));
  return sum;
}

// The same in half the time, for a long series: its small terms go in two chains side by side.
template <typename V, size_t kTerms>
LATTE_INLINE V SplitHorner(const std::array<double, kTerms>& series, V x) {
  static_assert(kTerms % 2 == 0);
  const V square = x * x;
  V even = series[kTerms - 2], odd = series[kTerms - 1];
  // Unrolled, a Batch's chains would be put one after another.
#pragma nounroll
  for (size_t i = kTerms - 2; i > 2; i -= 2) {
    even = MulAdd(even, square, V(series[i - 2]));
    odd = MulAdd(odd, square, V(series[i - 1]));
  }
  return MulAdd(MulAdd(MulAdd(odd, x, even), x, V(series[1])), x, V(series[0]));
}

}  // namespace internal

// ln x for a positive normal x, within 2^-52 max(1, |ln x|).
template <int kCount>
LATTE_INLINE Vector<double, kCount> Log(Vector<double, kCount> x) {
  using V = Vector<double, kCount>;
  using Words = Vector<uint64_t, kCount>;
  // x = 2^exponent (1 + fraction), with |fraction| <= 1/3.
  constexpr uint64_t kOne = std::bit_cast<uint64_t>(1.0);
  const Words bits = __builtin_bit_cast(Words, x);
  const Words biased = (bits + (kOne - std::bit_cast<uint64_t>(2.0 / 3))) >> 52;
  const V fraction = __builtin_bit_cast(V, bits - (biased << 52) + kOne) - 1;
  return MulAdd(ToDoubles(biased) - 1023, V(std::numbers::ln2),
                fraction * internal::SplitHorner(internal::kLogSeries, fraction));
}

// 2^x for |x| < 1000, with a relative error under 2^-52.
template <int kCount>
LATTE_INLINE Vector<double, kCount> Exp2(Vector<double, kCount> x) {
  using V = Vector<double, kCount>;
  using Words = Vector<uint64_t, kCount>;
  const V shifted = x + kRoundingShift;
  const V power = internal::Horner(internal::kExp2Series, x - (shifted - kRoundingShift));
  return __builtin_bit_cast(
      V, __builtin_bit_cast(Words, power) + (__builtin_bit_cast(Words, shifted) << 52));
}

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_ELEMENTARY_H_
