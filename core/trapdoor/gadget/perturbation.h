// The perturbation p, with covariance s^2 I - c^2 (T; I)(T; I)*, that makes p + (T; I) z spherical
// with width s when z is spherical with width c (the paper's Algorithm 4).
//
// Its bottom k polynomials are spherical with variance s^2 - c^2. Given them, the top two have
// centre -c^2 / (s^2 - c^2) T bottom, and covariance s^2 I - c^2 s^2 / (s^2 - c^2) T T*. The paper
// reaches that by a recursion of 2n dependent samples, each with a secret width. Here continuous
// noise supplies most of it, root by root, and independent roundings of one public width the rest
// (Peikert's convolution).
#ifndef LATTE_CORE_TRAPDOOR_GADGET_PERTURBATION_H_
#define LATTE_CORE_TRAPDOOR_GADGET_PERTURBATION_H_

#include "core/sampler/facct.h"
#include "core/trapdoor/gadget/trapdoor.h"

namespace latte::gadget {

struct Perturbation {
  PolynomialPair top;
  PolynomialRow bottom;
  // T times `bottom`.
  PolynomialPair image;
};

// Constant time. Immutable and thread-safe.
class PerturbationSampler {
 public:
  explicit PerturbationSampler(Trapdoor trapdoor);

  const Trapdoor& trapdoor() const { return trapdoor_; }
  Perturbation Sample(RandomStream& random) const;

 private:
  PolynomialPair SampleNoise(RandomStream& random) const;

  Trapdoor trapdoor_;
  FacctSampler bottom_sampler_;
  // c^2 / (s^2 - c^2).
  double pull_;
  // The noise's Cholesky factor at each root: its two real diagonal entries, as the parts of one
  // complex number, and the entry below them.
  LockedVector<double> diagonal_;
  LockedVector<double> lower_left_;
};

}  // namespace latte::gadget

#endif  // LATTE_CORE_TRAPDOOR_GADGET_PERTURBATION_H_
