#ifndef LATTE_CORE_SAMPLER_HALF_GAUSSIAN_H_
#define LATTE_CORE_SAMPLER_HALF_GAUSSIAN_H_

#include <vector>

#include "core/sampler/batch.h"

namespace latte {

// The distribution on x >= 0 with weight exp(-x^2 / 2 sigma^2), for a small public sigma.
// The table holds P(X > x) down to 2^-80. Tails are stored, rather than running sums from 0, so
// that a double gives every probability a relative error of about 2^-51.
class HalfGaussian {
 public:
  explicit HalfGaussian(long double sigma);

  // Inverts the distribution at `uniform`, reading the whole table.
  LATTE_INLINE Batch Sample(Batch uniform) const {
    Vector<int64_t, kBatchSize> count = 0;
    // Positive doubles order as their bits do, and the integer units are otherwise idle.
    const auto bits = __builtin_bit_cast(decltype(count), uniform);
    for (const double tail : tails_) count -= bits < std::bit_cast<int64_t>(tail);
    return ToDoubles(__builtin_bit_cast(BatchWords, count));
  }

  size_t table_bytes() const { return tails_.size() * sizeof(double); }

 private:
  std::vector<double> tails_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_HALF_GAUSSIAN_H_
