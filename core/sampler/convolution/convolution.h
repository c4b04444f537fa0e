// A wide Gaussian as a weighted sum of 2, 4 or 8 narrow ones, with the weights that the Renyi
// divergence allows (the FACCT paper, section 4.4, "Mixed-k").
#ifndef LATTE_CORE_SAMPLER_CONVOLUTION_CONVOLUTION_H_
#define LATTE_CORE_SAMPLER_CONVOLUTION_CONVOLUTION_H_

#include <vector>

#include "core/sampler/cdt/reordered_cdt.h"

namespace latte {

struct ConvolutionPlan {
  // One level turns two samples into first * x_1 + second * x_2.
  struct Weights {
    bool operator==(const Weights&) const = default;
    int first;
    int second;
  };

  // The deepest plan, and so the narrowest base, that keeps 128 bits of security over 2^74
  // samples. Needs sigma in [8, 2^20].
  static ConvolutionPlan For(double sigma);

  // From the top down: (k - 1, k) at each level but the last, which has (1, k).
  std::vector<Weights> levels;
  double base_sigma;
};

// The discrete Gaussian around 0, for a public sigma in [8, 2^20]. It rejects nothing, so its time
// is fixed. Immutable and thread-safe.
class ConvolutionSampler {
 public:
  explicit ConvolutionSampler(double sigma) : ConvolutionSampler(ConvolutionPlan::For(sigma)) {}

  void Sample(RandomStream& random, PolynomialSpan out) const;
  size_t table_bytes() const { return base_.table_bytes() + weights_.size() * sizeof(double); }

 private:
  explicit ConvolutionSampler(const ConvolutionPlan& plan);

  ReorderedCdt base_;
  // Of each base sample: a product of one weight from every level.
  std::vector<double> weights_ = {1};
};

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_CONVOLUTION_CONVOLUTION_H_
