#include "core/sampler/window_sampler.h"

#include "absl/log/absl_check.h"

namespace latte {
namespace {

constexpr size_t kDrawSize = WindowSampler::kDrawSize;

// Without a y, a candidate needs only 16 extra bits. The cipher is the largest cost of a draw.
template <typename Extra>
void DrawWith(const SigmaWindow& window, const HalfGaussian& base, RandomStream& random,
              double* candidates, double* budgets) {
  struct alignas(64) {
    uint64_t table[kDrawSize];
    uint64_t trial[kDrawSize];
    Extra extra[kDrawSize];
  } words;
  random.Fill(&words, sizeof words);

  const uint64_t k = 1ULL << window.log2_k;
  const auto base_precision = static_cast<double>(0.5L / window.base_sigma / window.base_sigma);
  RunKernel([=, &words, &base]() LATTE_KERNEL {
    for (size_t i = 0; i < kDrawSize; i += kBatchSize) {
      const CandidateBits bits{
          Load<BatchWords>(words.table + i), Load<BatchWords>(words.trial + i),
          __builtin_convertvector(Load<Vector<Extra, kBatchSize>>(words.extra + i), BatchWords)};
      const Batch x = base.Sample(bits.ForTable());
      Batch magnitude = x;
      if constexpr (sizeof(Extra) > 2) {
        magnitude = MulAdd(x, Batch(static_cast<double>(k)), ToDoubles(bits.ForOffset() & (k - 1)));
      }
      const Batch b = ToDoubles(bits.ForSign());
      Store(MulAdd(b + b - 1, magnitude, b), candidates + i);
      Store(MulAdd(x * x, Batch(base_precision), -Log(bits.ForTrial())), budgets + i);
    }
  });
}

SigmaWindow Checked(const SigmaWindow& window) {
  ABSL_CHECK(window.base_sigma >= 1 && window.base_sigma <= 4 && window.log2_k >= 0 &&
             window.log2_k <= 44 && window.sigma_min >= 1 && window.sigma_min <= window.sigma_max())
      << "the window is outside the sampler's range";
  return window;
}

}  // namespace

WindowSampler::WindowSampler(const SigmaWindow& window)
    : window_(Checked(window)), base_(window.base_sigma) {}

void WindowSampler::Draw(RandomStream& random, double* candidates, double* budgets) const {
  if (window_.log2_k == 0) {
    DrawWith<uint16_t>(window_, base_, random, candidates, budgets);
  } else {
    DrawWith<uint64_t>(window_, base_, random, candidates, budgets);
  }
}

}  // namespace latte
