#include "core/trapdoor/gadget/perturbation.h"

#include <cmath>

#include "core/ring/fft.h"
#include "core/sampler/cosac/cosac.h"
#include "core/sampler/cosac/normal.h"
#include "core/trapdoor/gadget/combine.h"

namespace latte::gadget {
namespace {

// Wide enough that COSAC rarely rejects. The top's least width is over kSmoothing times T's norm,
// and so over 60 even at the least degree.
constexpr double kRoundingSigma = 8;

}  // namespace

PerturbationSampler::PerturbationSampler(Trapdoor trapdoor)
    : trapdoor_(std::move(trapdoor)), bottom_sampler_(trapdoor_.parameters().facct_k()) {
  const Parameters& parameters = trapdoor_.parameters();
  const double s2 = std::pow(parameters.preimage_sigma(), 2);
  const double c2 = std::pow(parameters.coset_sigma(), 2);
  pull_ = c2 / (s2 - c2);
  diagonal_.resize(parameters.degree());
  lower_left_.resize(parameters.degree());
  // Each part of a spectrum's value has n/2 times the variance of a coefficient.
  const double gain = 0.5 * parameters.degree();
  RunKernel([=, this, diagonal = AsComplex(diagonal_),
             lower_left = AsComplex(lower_left_)]() LATTE_KERNEL {
    for (size_t root = 0; root < diagonal.count; root += kLanes) {
      const Hermitian covariance = trapdoor_.ShiftedGram(
          root, gain * (s2 - kRoundingSigma * kRoundingSigma), gain * s2 * pull_);
      const Lanes inverse = InverseRoot(covariance.top);
      const Complex<Lanes> below = Scale(covariance.lower_left, inverse);
      const Lanes rest = covariance.bottom - SquaredMagnitude(below);
      diagonal.Set(root, Complex<Lanes>{covariance.top * inverse, rest * InverseRoot(rest)});
      lower_left.Set(root, below);
    }
  });
}

PolynomialPair PerturbationSampler::SampleNoise(RandomStream& random) const {
  Polynomial first(diagonal_.size()), second(diagonal_.size());
  SampleNormal(random, first);
  SampleNormal(random, second);
  RunKernel([first = AsComplex(first), second = AsComplex(second), diagonal = AsComplex(diagonal_),
             lower_left = AsComplex(lower_left_)]() LATTE_KERNEL {
    for (size_t root = 0; root < diagonal.count; root += kLanes) {
      const auto [top, bottom] = diagonal.Get(root);
      second.Set(root, lower_left.Get(root) * first.Get(root) + Scale(second.Get(root), bottom));
      first.Set(root, Scale(first.Get(root), top));
    }
  });
  return {CoefficientsOf(first), CoefficientsOf(second)};
}

Perturbation PerturbationSampler::Sample(RandomStream& random) const {
  const size_t degree = trapdoor_.parameters().degree();
  Perturbation p;
  for (size_t i = 0; i < trapdoor_.parameters().digits(); ++i) {
    bottom_sampler_.Sample(random, p.bottom.emplace_back(degree));
  }
  p.image = trapdoor_.Times(p.bottom);

  PolynomialPair centres = SampleNoise(random);
  for (size_t row = 0; row < 2; ++row) {
    AddMultiple(-pull_, p.image[row], centres[row]);
    p.top[row].resize(degree);
    CosacSampler(kRoundingSigma).Sample(random, centres[row], p.top[row]);
  }
  return p;
}

}  // namespace latte::gadget
