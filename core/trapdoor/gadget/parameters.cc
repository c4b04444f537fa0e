#include "core/trapdoor/gadget/parameters.h"

#include <cmath>
#include <numbers>

#include "absl/log/absl_check.h"
#include "core/sampler/facct.h"

namespace latte::gadget {

Parameters::Parameters(const Ring& ring, size_t digits) : ring_(&ring), digits_(digits) {
  ABSL_CHECK(digits >= 2 && digits <= static_cast<size_t>(ring.bits()))
      << "the gadget needs from 2 digits to as many as the modulus has bits";
  while (std::pow(base_, digits) < static_cast<double>(ring.modulus())) ++base_;
  ABSL_CHECK(base_ <= 256) << "the gadget's base is over 256; use more digits";
}

// The longest Gram-Schmidt vector of g's lattice is (b, -1, 0, ...).
double Parameters::coset_sigma() const { return kSmoothing * std::hypot(base_, 1); }

// At each root, T is a 2 x k matrix of complex Gaussians of variance n kTrapdoorSigma^2.
double Parameters::spectral_bound() const {
  const double singular = kTrapdoorSigma * (std::sqrt(digits_) + std::numbers::sqrt2 + 1);
  return degree() * singular * singular;
}

// A preimage hides its z only if z, given the preimage, is still smooth. With c the coset's width
// and l the squared norm of (T; I), that needs s^2 >= l c^4 / (c^2 - kSmoothing^2): a little more
// than the l c^2 that keeps the perturbation's covariance positive.
uint32_t Parameters::facct_k() const {
  const double least = std::sqrt(spectral_bound() + 1) * kSmoothing * (base_ * base_ + 1) / base_;
  return static_cast<uint32_t>(std::ceil(least / FacctSampler::SigmaFor(1)));
}

double Parameters::preimage_sigma() const {
  return std::hypot(FacctSampler::SigmaFor(facct_k()), coset_sigma());
}

}  // namespace latte::gadget
