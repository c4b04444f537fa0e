// Klein's sampler, whose Gram-Schmidt data for this lattice has a closed form. Let c be the width,
// and N_j the norm of g's first j entries. Over the integers, w = g z is a Gaussian of width c N_k
// on target + qZ. Given w, the top digit z_j is one of width c N_j / N_(j+1) around
// w b^j / N_(j+1)^2, and w - b^j z_j is left for the digits below. So a coefficient costs k
// samples, where the paper's Algorithm 3 draws 2k, and all coefficients advance together.
#include "core/trapdoor/gadget/coset_sampler.h"

#include <cmath>

#include "core/sampler/cosac/cosac.h"
#include "core/trapdoor/gadget/combine.h"

namespace latte::gadget {
namespace {

// Draws a multiplier around rest / step * share, subtracts that many steps, and returns it.
Polynomial TakeSteps(double step, double share, double sigma, PolynomialSpan rest,
                     RandomStream& random) {
  Polynomial centres(rest.size()), steps(rest.size());
  AddMultiple(share / step, rest, centres);
  CosacSampler(sigma).Sample(random, centres, steps);
  AddMultiple(-step, steps, rest);
  return steps;
}

}  // namespace

PolynomialRow SampleCoset(const Parameters& parameters, PolynomialView target,
                          RandomStream& random) {
  const size_t digits = parameters.digits();
  std::vector<double> powers = {1}, squared_norms = {0};
  for (size_t j = 0; j < digits; ++j) {
    squared_norms.push_back(squared_norms[j] + powers[j] * powers[j]);
    powers.push_back(powers[j] * parameters.base());
  }

  const double width = parameters.coset_sigma();
  const auto q = static_cast<double>(parameters.ring().modulus());
  PolynomialRow z(digits);
  z[0] = CopyOf(target);
  TakeSteps(q, 1, width * std::sqrt(squared_norms[digits]) / q, z[0], random);
  for (size_t j = digits - 1; j > 0; --j) {
    z[j] = TakeSteps(powers[j], powers[j] * powers[j] / squared_norms[j + 1],
                     width * std::sqrt(squared_norms[j] / squared_norms[j + 1]), z[0], random);
  }
  return z;
}

}  // namespace latte::gadget
