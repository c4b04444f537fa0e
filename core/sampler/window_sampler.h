// Samples the discrete Gaussian at a secret centre and a secret sigma within a public window.
//
// A candidate is z = b + (2b - 1)(kx + y), for a step x of a Staircase, a uniform y < k and a bit
// b. With r the centre's fraction, h the step's height over the staircase's scale, and u uniform in
// (0, 1], it is accepted when
//
//   (z - r)^2 / 2 sigma^2 + ln(sigma / sigma_min)  <  -ln(u h).
//
// This is von Neumann's test with logarithms taken. The right side, a candidate's "budget", depends
// on neither centre nor sigma, so it is computed in bulk, and ffSampling's chain of dependent
// samples waits only for a multiply-add and a comparison. The sigma_min term makes the acceptance
// rate the same for every centre and sigma, up to 4 exp(-2 pi^2 sigma^2).
#ifndef LATTE_CORE_SAMPLER_WINDOW_SAMPLER_H_
#define LATTE_CORE_SAMPLER_WINDOW_SAMPLER_H_

#include "core/base/random.h"
#include "core/sampler/batch.h"
#include "core/sampler/elementary.h"
#include "core/sampler/staircase.h"

namespace latte {

struct SigmaWindow {
  bool operator==(const SigmaWindow&) const = default;

  double sigma_min;
  double sigma_max;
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

  // Needs 1 <= sigma_min <= sigma_max <= 4 sigma_min, and sigma_max <= 2^45.
  explicit WindowSampler(const SigmaWindow& window);

  const SigmaWindow& window() const { return window_; }
  size_t table_bytes() const { return staircase_.table_bytes(); }
  // The share of candidates that are accepted.
  double acceptance_rate() const;

  // Writes kDrawSize of each. It leaves random bits on the stack: see WipeStack.
  void Draw(RandomStream& random, double* candidates, double* budgets) const;

 private:
  SigmaWindow window_;
  int log2_k_;
  Staircase staircase_;
};

using Pair = Vector<double, 2>;

// Unused candidates of one window, for one thread. Its inline functions are for use in a kernel.
class CandidatePool {
 public:
  // Samples from the pool without drawing more, because a call would push ffSampling's values out
  // of their registers.
  class Loan {
   public:
    // For |centre| < 2^51 and a sigma in the window. `error` gets centre minus sample. False if the
    // candidates have run out.
    [[nodiscard]] LATTE_INLINE bool Sample(double centre, SigmaTerms<double> sigma, double& sample,
                                           double& error) {
      const double floor = __builtin_elementwise_floor(centre);
      const double fraction = centre - floor;
      while (!RanOut()) [[likely]] {
        const auto candidates = Load<Trials>(next_);
        const Signs signs = Verdicts(fraction, candidates, Load<Trials>(next_ + kRoom), sigma);
        const size_t rejected = std::min(Declassified(Rejections(signs)), kTrials);
        next_ += rejected;
        if (rejected < kTrials) [[likely]] {
          error = FirstNegative(fraction - candidates, signs);
          sample = floor + *next_++;
          return true;
        }
      }
      return false;
    }

    // The same for two centres at once, the second of which samples from `other`. It gives only the
    // errors.
    [[nodiscard]] LATTE_INLINE bool SampleWith(Loan& other, Pair centres, SigmaTerms<double> sigma,
                                               Pair& errors) {
      while (!RanOut() && !other.RanOut()) [[likely]] {
        const Trials fractions = Pair(centres - __builtin_elementwise_floor(centres)).s0101;
        const auto [early, late] = Zip(next_, other.next_);
        const auto [early_budgets, late_budgets] = Zip(next_ + kRoom, other.next_ + kRoom);
        const Signs a = Verdicts(fractions, early, early_budgets, sigma);
        const Signs b = Verdicts(fractions, late, late_budgets, sigma);
        const auto [first, second] =
            Declassified(std::array{Rejections(__builtin_shufflevector(a, b, 0, 4, 2, 6)),
                                    Rejections(__builtin_shufflevector(a, b, 1, 5, 3, 7))});
        if ((first | second) < kTrials) [[likely]] {
          const Trials halves = a < 0 ? fractions - early : fractions - late;
          errors = Signs(a | b).lo < 0 ? halves.lo : halves.hi;
          next_ += first + 1;
          other.next_ += second + 1;
          return true;
        }
        next_ += std::min(first, kTrials);
        other.next_ += std::min(second, kTrials);
      }
      return false;
    }

   private:
    friend CandidatePool;
    Loan(const double* next, const double* last) : next_(next), last_(last) {}
    LATTE_INLINE bool RanOut() const { return next_ > last_; }

    const double* next_;
    // The last place that has kTrials candidates from it on.
    const double* last_;
  };

  CandidatePool(const WindowSampler& sampler, RandomStream& random)
      : sampler_(sampler), random_(random) {}
  CandidatePool(const CandidatePool&) = delete;
  ~CandidatePool() { Wipe(values_, sizeof values_); }

  // For a few samples. End it with Settle or Cancel.
  LATTE_INLINE Loan Lend() {
    if (next_ + kReserve > kRoom) [[unlikely]] {
      TopUp();
    }
    return {values_ + next_, values_ + kRoom - kTrials};
  }
  LATTE_INLINE void Settle(Loan loan) { next_ = loan.next_ - values_; }
  // For when this loan, or one that was used with it, has run out. The next loan starts with the
  // same candidates and has more, so the result is as if none had run out. It must be asked for the
  // same centres: two verdicts on one candidate would show something of their difference.
  LATTE_INLINE void Cancel(Loan loan) {
    if (loan.RanOut()) TopUp();
  }

  // One sample, as Loan::Sample.
  LATTE_INLINE double Sample(double centre, SigmaTerms<double> sigma) {
    double sample = 0, error = 0;
    Loan loan = Lend();
    for (; !loan.Sample(centre, sigma, sample, error); loan = Lend()) Cancel(loan);
    Settle(loan);
    return sample;
  }

 private:
  // Enough that the retry, a branch that cannot be predicted, is rare.
  static constexpr size_t kTrials = 4;
  using Trials = Vector<double, kTrials>;
  using Signs = Vector<int64_t, kTrials>;
  // Enough for most loans of eight samples.
  static constexpr size_t kReserve = 20 + kTrials;
  // What is carried over comes first, and then a draw.
  static constexpr size_t kCarried = 80;
  static constexpr size_t kRoom = kCarried + WindowSampler::kDrawSize;

  // Negative for each candidate that is accepted. Only two steps wait for the centre.
  LATTE_INLINE static Signs Verdicts(Trials fractions, Trials candidates, Trials budgets,
                                     SigmaTerms<double> sigma) {
    const Trials precision = sigma.precision;
    const Trials slope = MulAdd(fractions, precision, -candidates * precision);
    return __builtin_bit_cast(Signs,
                              MulAdd(fractions - candidates, slope, sigma.penalty - budgets));
  }

  // At least kTrials if all are rejected. This number has the same distribution for every centre,
  // sigma and output. Nothing is learnt of the candidates after the first accepted one, so they
  // stay in the pool.
  LATTE_INLINE static size_t Rejections(Signs verdicts) {
    // Each sign is in an odd half.
    const auto halves = __builtin_bit_cast(Vector<int32_t, 2 * kTrials>, verdicts);
    return std::countr_zero(uint64_t{MaskBits(halves < 0) & 0xAA}) / 2U;
  }

  // The even trials of two pools side by side, and the odd ones.
  LATTE_INLINE static std::array<Trials, 2> Zip(const double* first, const double* second) {
    const auto a = Load<Trials>(first), b = Load<Trials>(second);
    return {__builtin_shufflevector(a, b, 0, 4, 2, 6), __builtin_shufflevector(a, b, 1, 5, 3, 7)};
  }

  // The first value whose sign is negative, by blending, which is quicker than an index.
  LATTE_INLINE static double FirstNegative(Trials values, Signs signs) {
    Pair halves = signs.even < 0 ? values.even : values.odd;
    const auto in_halves = signs.even | signs.odd;
    return (in_halves < 0 ? halves : halves.s11)[0];
  }

  void TopUp();

  // The candidates, then their budgets.
  alignas(64) double values_[2 * kRoom];
  size_t next_ = kRoom;
  const WindowSampler& sampler_;
  RandomStream& random_;
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_WINDOW_SAMPLER_H_
