// The proposal of a rejection sampler: steps of equal width, whose heights are whole numbers that
// add up to 2^16. So 16 random bits choose a step with no error at all. Far out the steps stay one
// unit high, and the test of acceptance gives the tail its shape.
#ifndef LATTE_CORE_SAMPLER_STAIRCASE_H_
#define LATTE_CORE_SAMPLER_STAIRCASE_H_

#include <span>
#include <vector>

#include "core/base/lanes.h"

namespace latte {

class Staircase {
 public:
  static constexpr int kArea = 1 << 16;
  using Shorts = Vector<uint16_t, 4 * kBatchSize>;

  // The tightest one over `weights`, which are public, begin at 1 and fall towards 0.
  explicit Staircase(std::span<const long double> weights);

  // Each step's height is at least this times its weight.
  double scale() const { return scale_; }
  size_t table_bytes() const { return edges_.size() * sizeof(Edge); }

  // Finds each of `points` a step, and that step's height, reading the whole table.
  LATTE_INLINE void Locate(Shorts points, Shorts& steps, Shorts& heights) const {
    using Signed = Vector<int16_t, 4 * kBatchSize>;
    // AVX2 compares only signed numbers.
    const auto centred = __builtin_bit_cast(Signed, points ^ Shorts(kArea / 2));
    steps = __builtin_elementwise_sub_sat(points, Shorts(tail_start_));
    heights = first_height_;
    for (const Edge& edge : edges_) {
      const auto is_past = __builtin_bit_cast(Shorts, centred > edge.last_point);
      steps -= is_past;
      heights -= is_past & edge.drop;
    }
  }

 private:
  // Where a step ends that is more than one unit high.
  struct Edge {
    // Less half the area.
    int16_t last_point;
    uint16_t drop;
  };

  std::vector<Edge> edges_;
  uint16_t first_height_;
  uint16_t tail_start_;
  double scale_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_STAIRCASE_H_
