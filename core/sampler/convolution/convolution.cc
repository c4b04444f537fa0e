#include "core/sampler/convolution/convolution.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "absl/log/absl_check.h"
#include "core/base/lanes.h"

namespace latte {
namespace {

using Weights = ConvolutionPlan::Weights;

constexpr int kMaxLevels = 3;
// The relative error that M = 2^74 samples may have at lambda = 128: 1 / sqrt(4 lambda M).
constexpr double kAllowedError = 0x1p-42 * std::numbers::sqrt2;
// That of the base table, whose sigma is under 10.
constexpr double kBaseError = 10 * 0x1p-50;

// The smoothing parameter of the integers, as a standard deviation, for a plan of `levels`, whose
// relative error is (3 * 2^levels - 2) epsilon + 2^levels kBaseError.
double Smoothing(int levels) {
  const double samples = 1 << levels;
  const double epsilon = (kAllowedError - samples * kBaseError) / (3 * samples - 2);
  return std::sqrt(std::log(2 + 2 / epsilon) / 2) / std::numbers::pi;
}

double Norm(Weights weights) { return std::hypot(weights.first, weights.second); }

// The largest weights that reach `sigma`: by the paper's Lemma 2 at the bottom, else by Lemma 1.
std::optional<Weights> LargestWeights(double sigma, double smoothing, bool bottom) {
  std::optional<Weights> largest;
  for (int k = bottom ? 2 : 4; true; ++k) {
    const Weights weights{bottom ? 1 : k - 1, k};
    const double least_input = smoothing * (bottom ? Norm(weights) : std::numbers::sqrt2 * k);
    if (sigma / Norm(weights) < least_input) return largest;
    largest = weights;
  }
}

std::optional<ConvolutionPlan> PlanWith(int levels, double sigma) {
  ConvolutionPlan plan{.levels = {}, .base_sigma = sigma};
  for (int level = 1; level <= levels; ++level) {
    const auto weights = LargestWeights(plan.base_sigma, Smoothing(levels), level == levels);
    if (!weights) return std::nullopt;
    plan.levels.push_back(*weights);
    plan.base_sigma /= Norm(*weights);
  }
  return plan;
}

}  // namespace

ConvolutionPlan ConvolutionPlan::For(double sigma) {
  ABSL_CHECK(sigma >= 8 && sigma <= 0x1p20) << "the convolution's sigma is outside [8, 2^20]";
  for (int levels = kMaxLevels; levels > 1; --levels) {
    if (auto plan = PlanWith(levels, sigma)) return *std::move(plan);
  }
  return PlanWith(1, sigma).value();
}

ConvolutionSampler::ConvolutionSampler(const ConvolutionPlan& plan) : base_(plan.base_sigma) {
  for (const Weights level : plan.levels) {
    std::vector<double> products;
    for (const double weight : weights_) {
      products.insert(products.end(), {weight * level.first, weight * level.second});
    }
    weights_ = std::move(products);
  }
}

void ConvolutionSampler::Sample(RandomStream& random, PolynomialSpan out) const {
  constexpr size_t kDrawSize = 128;
  Polynomial draw(weights_.size() * kDrawSize);
  for (size_t start = 0; start < out.size(); start += kDrawSize) {
    base_.Sample(random, draw);
    RunKernel([weights = PolynomialView(weights_), draw = draw.data()]() LATTE_KERNEL {
      for (size_t i = 0; i < kDrawSize; i += kLanes) {
        Lanes sum = 0;
        for (size_t j = 0; j < weights.size(); ++j) {
          sum = MulAdd(Load(draw + j * kDrawSize + i), Lanes(weights[j]), sum);
        }
        Store(sum, draw + i);
      }
    });
    std::copy_n(draw.begin(), std::min(kDrawSize, out.size() - start), &out[start]);
  }
}

}  // namespace latte
