#include "core/sampler/window_sampler.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/log/absl_check.h"

namespace latte {
namespace {

constexpr size_t kDrawSize = WindowSampler::kDrawSize;
using Shorts = Staircase::Shorts;
// Further out the weights are under 2^-81.
constexpr double kSigmasCovered = 10.6;

// kOffsetShorts is how many 16-bit parts a y needs. The cipher is a third of the cost of a draw.
template <size_t kOffsetShorts>
void DrawWith(const Staircase& staircase, int log2_k, RandomStream& random, double* candidates,
              double* budgets) {
  struct alignas(64) {
    uint64_t trials[kDrawSize];
    // The points, which become steps, and then the parts of y.
    uint16_t shorts[1 + kOffsetShorts][kDrawSize];
  } words;
  random.Fill(&words, sizeof words);

  RunKernel([=, &words, &staircase, unit = 1 / staircase.scale()]() LATTE_KERNEL {
    alignas(64) uint16_t heights[kDrawSize];
    uint16_t* const steps = words.shorts[0];
    for (size_t i = 0; i < kDrawSize; i += sizeof(Shorts) / sizeof(uint16_t)) {
      Shorts step, height;
      staircase.Locate(Load<Shorts>(steps + i), step, height);
      Store(step, steps + i);
      Store(height, heights + i);
    }
    // Short loops, so that the processor can overlap one turn with the next.
    for (size_t i = 0; i < kDrawSize; i += kBatchSize) {
      const auto trials = Load<BatchWords>(words.trials + i);
      Store(TrialUniform(trials) * (ToDoubles(Widen(heights + i)) * unit), budgets + i);
      BatchWords magnitude = Widen(steps + i);
      if constexpr (kOffsetShorts > 0) {
        BatchWords y = 0;
        for (size_t part = 1; part <= kOffsetShorts; ++part) {
          y = y << 16 | Widen(words.shorts[part] + i);
        }
        magnitude = magnitude << log2_k | (y & ((1ULL << log2_k) - 1));
      }
      // Where b is 0, this makes -1 - magnitude.
      const BatchWords less_one = magnitude ^ ((trials & 1) - 1);
      Store(__builtin_bit_cast(Batch, less_one + std::bit_cast<uint64_t>(kRoundingShift)) -
                (kRoundingShift - 1),
            candidates + i);
    }
    for (size_t i = 0; i < kDrawSize; i += kBatchSize) {
      Store(-Log(Load<Batch>(budgets + i)), budgets + i);
    }
  });
}

SigmaWindow Checked(const SigmaWindow& window) {
  ABSL_CHECK(window.sigma_min >= 1 && window.sigma_min <= window.sigma_max &&
             window.sigma_max <= std::min(4 * window.sigma_min, 0x1p45))
      << "the window is outside the sampler's range";
  return window;
}

// A candidate of step x is at least kx from the centre. This is the most that it can weigh there,
// whatever the sigma.
Staircase StaircaseOver(const SigmaWindow& window, int log2_k) {
  std::vector<long double> weights;
  for (uint64_t x = 0; true; ++x) {
    const auto distance = static_cast<long double>(x << log2_k);
    if (distance > kSigmasCovered * window.sigma_max) return Staircase(weights);
    const auto sigma = std::clamp<long double>(distance, window.sigma_min, window.sigma_max);
    weights.push_back(window.sigma_min / sigma *
                      std::exp(-distance * distance / sigma / sigma / 2));
  }
}

}  // namespace

// Two or three steps to a sigma balance the table's length against the rejection rate.
WindowSampler::WindowSampler(const SigmaWindow& window)
    : window_(Checked(window)),
      log2_k_(std::max(std::ilogb(window.sigma_min / 1.8), 0)),
      staircase_(StaircaseOver(window, log2_k_)) {}

double WindowSampler::acceptance_rate() const {
  return std::ldexp(window_.sigma_min, -log2_k_) * std::sqrt(std::numbers::pi / 2) *
         staircase_.scale() / Staircase::kArea;
}

void WindowSampler::Draw(RandomStream& random, double* candidates, double* budgets) const {
  constexpr std::array kDraws = {DrawWith<0>, DrawWith<1>, DrawWith<2>, DrawWith<3>};
  kDraws[(log2_k_ + 15) / 16](staircase_, log2_k_, random, candidates, budgets);
}

void CandidatePool::TopUp() {
  // More are left only after some 70 rejections in one loan. Dropping them then skews nothing that
  // matters, since the chance of that hardly depends on the samples.
  const size_t left = kRoom - next_ <= kCarried ? kRoom - next_ : 0;
  for (double* const part : {values_, values_ + kRoom}) {
    std::copy_n(part + kRoom - left, left, part + kCarried - left);
  }
  next_ = kCarried - left;
  sampler_.Draw(random_, values_ + kCarried, values_ + kRoom + kCarried);
}

}  // namespace latte
