// One source for every instruction set. A kernel is a lambda over the compiler's vector types:
// RunKernel inlines it into one function for each path, and calls the active one. Vectors have
// the same width, and MulAdd is fused, on every path, so all paths give identical bits.
#ifndef LATTE_CORE_BASE_LANES_H_
#define LATTE_CORE_BASE_LANES_H_

#include <bit>
#include <cstdint>
#include <cstring>

#include "core/base/simd_path.h"

// Vectors cross no real call, so the calling convention that this warns about never applies.
#pragma clang diagnostic ignored "-Wpsabi"

// Whatever a kernel calls must be inlined, or it would be compiled for the portable path only.
#define LATTE_INLINE [[gnu::always_inline]] inline
#define LATTE_KERNEL __attribute__((always_inline))

namespace latte {

static_assert(std::endian::native == std::endian::little, "encodings load words directly");

template <typename T, int kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));

inline constexpr size_t kLanes = 4;
using Lanes = Vector<double, kLanes>;

// Four registers, for code whose long chains of dependent operations need to overlap.
inline constexpr int kBatchSize = 16;
using Batch = Vector<double, kBatchSize>;
using BatchWords = Vector<uint64_t, kBatchSize>;

template <typename V = Lanes>
LATTE_INLINE V Load(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename V>
LATTE_INLINE void Store(V value, void* to) {
  std::memcpy(to, &value, sizeof value);
}

// a * b + c, rounded once.
template <typename V>
LATTE_INLINE V MulAdd(V a, V b, V c) {
  return __builtin_elementwise_fma(a, b, c);
}

// Adding this leaves no bit for a fraction.
inline constexpr double kRoundingShift = 0x1.8p52;

// The nearest integer, for |x| < 2^51.
template <typename V>
LATTE_INLINE V Round(V x) {
  return (x + kRoundingShift) - kRoundingShift;
}

// Exact for words below 2^52. AVX2 has no such conversion.
template <int kCount>
LATTE_INLINE Vector<double, kCount> ToDoubles(Vector<uint64_t, kCount> words) {
  return __builtin_bit_cast(Vector<double, kCount>, words | std::bit_cast<uint64_t>(0x1p52)) -
         0x1p52;
}

// Bit i is lane i of a comparison of 8 or 16 lanes.
template <typename T, int kCount>
LATTE_INLINE unsigned MaskBits(Vector<T, kCount> comparison) {
  using Bits = std::conditional_t<kCount == 8, uint8_t, uint16_t>;
  return __builtin_bit_cast(Bits, __builtin_convertvector(comparison, Vector<bool, kCount>));
}

LATTE_INLINE void Transpose(Lanes& a, Lanes& b, Lanes& c, Lanes& d) {
  const Lanes ab_even = __builtin_shufflevector(a, b, 0, 4, 2, 6);
  const Lanes ab_odd = __builtin_shufflevector(a, b, 1, 5, 3, 7);
  const Lanes cd_even = __builtin_shufflevector(c, d, 0, 4, 2, 6);
  const Lanes cd_odd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
  a = __builtin_shufflevector(ab_even, cd_even, 0, 1, 4, 5);
  b = __builtin_shufflevector(ab_odd, cd_odd, 0, 1, 4, 5);
  c = __builtin_shufflevector(ab_even, cd_even, 2, 3, 6, 7);
  d = __builtin_shufflevector(ab_odd, cd_odd, 2, 3, 6, 7);
}

namespace internal {

// Each copies the kernel, which tells the compiler that no store can change its captures.
template <typename Kernel>
[[gnu::noinline]] auto RunPortable(const Kernel& kernel) {
  return Kernel(kernel)();
}

template <typename Kernel>
[[gnu::target("avx2,fma,bmi,bmi2")]] auto RunAvx2(const Kernel& kernel) {
  return Kernel(kernel)();
}

template <typename Kernel>
[[gnu::target("avx2,fma,bmi,bmi2,avx512vl,avx512dq,avx512bw")]] auto RunAvx512(
    const Kernel& kernel) {
  return Kernel(kernel)();
}

}  // namespace internal

// Usage: RunKernel([=]() LATTE_KERNEL { ... });
template <typename Kernel>
auto RunKernel(const Kernel& kernel) {
  const SimdPath path = ActiveSimdPath();
  if (path == SimdPath::kAvx2) return internal::RunAvx2(kernel);
  if (path == SimdPath::kAvx512) return internal::RunAvx512(kernel);
  return internal::RunPortable(kernel);
}

}  // namespace latte

#endif  // LATTE_CORE_BASE_LANES_H_
