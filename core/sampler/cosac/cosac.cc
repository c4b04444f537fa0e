#include "core/sampler/cosac/cosac.h"

#include <cmath>
#include <numeric>

#include "absl/log/absl_check.h"
#include "core/sampler/cosac/normal.h"
#include "core/sampler/elementary.h"

namespace latte {
namespace {

constexpr size_t kDrawSize = 256;

struct Envelope {
  explicit Envelope(double width)
      : sigma(width),
        area(width * std::sqrt(2 * std::numbers::pi) + 1),
        exponent_scale(
            static_cast<double>(-0.5L * std::numbers::log2e_v<long double> / width / width)) {}

  // Replaces each centre by a candidate, from a normal value and two random words for each.
  // Returns the bits of the rejected ones.
  LATTE_INLINE unsigned Try(double* values, Batch normal, const uint64_t* words) const {
    const auto place = Load<BatchWords>(words), trial = Load<BatchWords>(words + kBatchSize);
    // The strip has area 1, so a point that falls in it is also uniform across it.
    const Batch point = UnitInterval<12>(place, place & 0xFFF) * area;
    const auto in_strip = point < 1;
    const Batch gaussian = in_strip ? Batch(0) : normal * sigma;
    const Batch shift = in_strip ? point - 0.5 : __builtin_elementwise_copysign(Batch(0.5), normal);

    const Batch centre = Load<Batch>(values), whole = Round(centre), fraction = centre - whole;
    const Batch candidate = Round(gaussian + (shift + fraction)), distance = candidate - fraction;
    Store(whole + candidate, values);
    const Batch chance = Exp2((distance - gaussian) * (distance + gaussian) * exponent_scale);
    return MaskBits(UnitInterval<12>(trial, trial & 0xFFF) >= chance);
  }

  double sigma;
  double area;
  double exponent_scale;
};

}  // namespace

CosacSampler::CosacSampler(double sigma) : sigma_(sigma) {
  ABSL_CHECK(sigma >= 1.3 && sigma <= 0x1p20) << "COSAC's sigma is outside [1.3, 2^20]";
}

void CosacSampler::Sample(RandomStream& random, PolynomialView centres, PolynomialSpan out) const {
  ABSL_CHECK(centres.size() == out.size());
  const Envelope envelope(sigma_);
  // A stack of the positions that still lack a sample. Each draw tries those at its top.
  std::vector<size_t> waiting(out.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  Polynomial normals(kDrawSize), values(kDrawSize);
  SecretVector<uint64_t> words(2 * kDrawSize);
  while (!waiting.empty()) {
    const size_t count = std::min(kDrawSize, waiting.size());
    const size_t padded = (count + kNormalBlock - 1) / kNormalBlock * kNormalBlock;
    SampleNormal(random, PolynomialSpan(normals).first(padded));
    random.Fill(words.data(), 2 * padded * sizeof(uint64_t));
    const size_t left =
        RunKernel([=, top = &waiting[waiting.size() - count], words = words.data(),
                   normals = normals.data(), values = values.data()]() LATTE_KERNEL {
          for (size_t i = 0; i < count; ++i) values[i] = centres[top[i]];
          uint16_t rejected[kDrawSize / kBatchSize];
          for (size_t i = 0; i < count; i += kBatchSize) {
            rejected[i / kBatchSize] =
                envelope.Try(values + i, Load<Batch>(normals + i), words + 2 * i);
          }
          // Rejections have the same distribution for every centre and output.
          Declassify(rejected, sizeof rejected);
          size_t kept = 0;
          for (size_t i = 0; i < count; ++i) {
            const size_t position = top[i];
            out[position] = values[i];
            top[kept] = position;
            kept += rejected[i / kBatchSize] >> i % kBatchSize & 1;
          }
          return kept;
        });
    waiting.resize(waiting.size() - count + left);
  }
}

}  // namespace latte
