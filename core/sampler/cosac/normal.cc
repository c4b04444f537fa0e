#include "core/sampler/cosac/normal.h"

#include "absl/log/absl_check.h"
#include "core/sampler/elementary.h"

namespace latte {
namespace {

// As series in t^2 <= 1/4: cos(pi t) from power 0, and sin(pi t) / t from power 1.
consteval auto HalfTurnSeries(size_t first_power) {
  return internal::Economise<10>(0.25L, [=](size_t i) {
    long double coefficient = i % 2 == 0 ? 1 : -1;
    for (size_t k = 1; k <= 2 * i + first_power; ++k) {
      coefficient *= std::numbers::pi_v<long double> / k;
    }
    return coefficient;
  });
}

constexpr auto kCosineSeries = HalfTurnSeries(0);
constexpr auto kSineSeries = HalfTurnSeries(1);

}  // namespace

void SampleNormal(RandomStream& random, PolynomialSpan out) {
  ABSL_CHECK(out.size() % kNormalBlock == 0);
  random.Fill(out.data(), out.size_bytes());
  RunKernel([=]() LATTE_KERNEL {
    for (size_t i = 0; i < out.size(); i += kNormalBlock) {
      // Two words give 75 bits for the radius, 52 for a half-turn, and one for which half.
      const auto first = Load<BatchWords>(&out[i]), second = Load<BatchWords>(&out[i + kBatchSize]);
      const Batch square =
          -2 * Log(UnitInterval<23>(first, (first & 0xFFF) << 11 | (second >> 1 & 0x7FF)));
      const Batch radius = square * InverseRoot(square);
      const Batch t = MulAdd(ToDoubles(second >> 12), Batch(0x1p-52), Batch(0x1p-53 - 0.5));
      const Batch across = radius * internal::Horner(kCosineSeries, t * t);
      Store(__builtin_bit_cast(BatchWords, across) ^ second << 63, &out[i]);
      Store(radius * t * internal::Horner(kSineSeries, t * t), &out[i + kBatchSize]);
    }
  });
}

}  // namespace latte
