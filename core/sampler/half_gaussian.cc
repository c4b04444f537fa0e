#include "core/sampler/half_gaussian.h"

#include <cmath>

namespace latte {

HalfGaussian::HalfGaussian(long double sigma) {
  // Beyond 15 sigma the weights are under 2^-160.
  const auto end = static_cast<size_t>(15 * sigma) + 1;
  std::vector<long double> weight_from(end + 1);
  for (size_t x = end; x-- > 0;) {
    weight_from[x] = weight_from[x + 1] + std::exp(-0.5L * x * x / (sigma * sigma));
  }
  for (size_t x = 1; weight_from[x] >= 0x1p-80L * weight_from[0]; ++x) {
    tails_.push_back(static_cast<double>(weight_from[x] / weight_from[0]));
  }
}

}  // namespace latte
