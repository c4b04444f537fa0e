#include "core/sampler/staircase.h"

#include <cmath>
#include <numeric>

namespace latte {

Staircase::Staircase(std::span<const long double> weights) {
  // Rounding up adds less than a unit to each step.
  const auto room = static_cast<long double>(kArea - weights.size());
  scale_ = static_cast<double>(std::floor(room / std::reduce(weights.begin(), weights.end())));
  std::vector<int> heights(weights.size());
  for (size_t step = 0; step < weights.size(); ++step) {
    heights[step] = static_cast<int>(scale_ * weights[step]) + 1;
  }
  heights[0] += kArea - std::reduce(heights.begin(), heights.end());

  int end = 0;
  for (size_t step = 0; heights[step] > 1; ++step) {
    end += heights[step];
    edges_.push_back({static_cast<int16_t>(end - 1 - kArea / 2),
                      static_cast<uint16_t>(heights[step] - heights[step + 1])});
  }
  first_height_ = heights[0];
  tail_start_ = end;
}

}  // namespace latte
