// Samples the discrete Gaussian at a secret centre and a secret sigma within a public window.
//
// A candidate is z = b + (2b - 1)(kx + y), for a half-Gaussian x, a uniform y < k and a bit b.
// With r the centre's fraction and u uniform in (0, 1), it is accepted when
//
//   (z - r)^2 / 2 sigma^2 + ln(sigma / sigma_min)  <  (kx)^2 / 2 sigma_max^2 - ln u.
//
// This is the usual exponential test with logarithms taken. The right side, a candidate's
// "budget", depends on neither centre nor sigma, so it is computed in bulk, and ffSampling's
// chain of dependent samples waits only for a multiply-add and a comparison. The sigma_min term
// makes the acceptance rate the same for every centre and sigma, up to 4 exp(-2 pi^2 sigma^2).
#ifndef LATTE_CORE_SAMPLER_WINDOW_SAMPLER_H_
#define LATTE_CORE_SAMPLER_WINDOW_SAMPLER_H_

#include "core/base/random.h"
#include "core/sampler/elementary.h"
#include "core/sampler/half_gaussian.h"

namespace latte {

struct SigmaWindow {
  double sigma_max() const { return base_sigma * static_cast<double>(1ULL << log2_k); }

  double sigma_min;
  double base_sigma;
  int log2_k = 0;
};

// What the acceptance test needs to know of one sigma.
template <typename V>
struct SigmaTerms {
  // 1 / 2 sigma^2.
  V precision;
  // ln(sigma / sigma_min).
  V penalty;
};

template <int kCount>
LATTE_INLINE auto TermsFromPrecision(Vector<double, kCount> precision, double sigma_min) {
  return SigmaTerms<Vector<double, kCount>>{precision,
                                            -0.5 * Log(precision * (2 * sigma_min * sigma_min))};
}

// Draws the candidates of one window. Immutable and thread-safe.
class WindowSampler {
 public:
  static constexpr size_t kDrawSize = 128;

  // Needs 1 <= sigma_min <= sigma_max, base_sigma in [1, 4] and k <= 2^44.
  explicit WindowSampler(const SigmaWindow& window);

  const SigmaWindow& window() const { return window_; }
  size_t table_bytes() const { return base_.table_bytes(); }

  // Writes kDrawSize of each. It leaves random bits on the stack: see WipeStack.
  void Draw(RandomStream& random, double* candidates, double* budgets) const;

 private:
  SigmaWindow window_;
  HalfGaussian base_;
};

// Unused candidates of one window, for one thread.
class CandidatePool {
 public:
  CandidatePool(const WindowSampler& sampler, RandomStream& random)
      : sampler_(sampler), random_(random) {}
  CandidatePool(const CandidatePool&) = delete;
  ~CandidatePool() {
    Wipe(candidates_, sizeof candidates_);
    Wipe(budgets_, sizeof budgets_);
  }

  // For use inside a kernel, with |centre| < 2^51 and a sigma in the window.
  LATTE_INLINE double Sample(double centre, SigmaTerms<double> sigma) {
    double error = 0;
    return Sample(centre, sigma, error);
  }

  // Also gives centre minus sample, which is ready well before the sample itself.
  LATTE_INLINE double Sample(double centre, SigmaTerms<double> sigma, double& error) {
    const double floor = __builtin_elementwise_floor(centre);
    const double fraction = centre - floor;
    while (true) {
      if (next_ + kTrials > WindowSampler::kDrawSize) [[unlikely]] {
        sampler_.Draw(random_, candidates_, budgets_);
        next_ = 0;
      }
      const Trials errors = fraction - Load<Trials>(candidates_ + next_);
      const Trials cost = MulAdd(errors * errors, Trials(sigma.precision), Trials(sigma.penalty));
      const auto accepted = cost < Load<Trials>(budgets_ + next_);
      // The number of rejections has the same distribution for every centre, sigma and output.
      // Nothing is learnt of the candidates after the first accepted one, so they stay in the pool.
      const size_t rejected = Declassified(std::countr_zero(MaskBits(accepted) | 1U << kTrials));
      next_ += rejected;
      if (rejected < kTrials) [[likely]] {
        error = FirstOf(errors, accepted);
        return floor + candidates_[next_++];
      }
    }
  }

 private:
  // Enough that the retry, a branch that cannot be predicted, is rare.
  static constexpr size_t kTrials = 8;
  using Trials = Vector<double, kTrials>;

  // The first chosen lane, by blending, which is quicker than a trip through an index.
  LATTE_INLINE static double FirstOf(Trials values, Vector<int64_t, kTrials> chosen) {
    const Lanes pairs = chosen.s0426 ? values.s0426 : values.s1537;
    const auto in_pairs = chosen.s0426 | chosen.s1537;
    Vector<double, 2> halves = in_pairs.lo ? pairs.lo : pairs.hi;
    const auto in_halves = in_pairs.lo | in_pairs.hi;
    return (in_halves ? halves : halves.s11)[0];
  }

  alignas(64) double candidates_[WindowSampler::kDrawSize];
  alignas(64) double budgets_[WindowSampler::kDrawSize];
  size_t next_ = WindowSampler::kDrawSize;
  const WindowSampler& sampler_;
  RandomStream& random_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_WINDOW_SAMPLER_H_
