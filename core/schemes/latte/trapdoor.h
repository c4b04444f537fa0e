// Latte's use of a basis, on given polynomials: no identities and no encodings.
#ifndef LATTE_CORE_SCHEMES_LATTE_TRAPDOOR_H_
#define LATTE_CORE_SCHEMES_LATTE_TRAPDOOR_H_

#include "core/sampler/centred_sampler.h"
#include "core/schemes/latte/issuer.h"
#include "core/schemes/latte/parameters.h"
#include "core/trapdoor/ntru.h"
#include "core/trapdoor/preimage_sampler.h"

namespace latte {

// The leaf sigmas allowed in each row of the basis that issues keys at `level`.
std::vector<SigmaWindow> LeafWindows(const ParameterSet& set, size_t level);

// A root basis that Trapdoor::Create accepts. Not constant time.
NtruTrapdoor GenerateRootTrapdoor(const ParameterSet& set, RandomStream& random);

// Immutable and thread-safe. Public polynomials are NTT values, and secret ones coefficients.
class Trapdoor {
 public:
  // `public_row` is (h) for the root and (h, A_1) for a department. DataLoss if the basis fails
  // a check of membership, determinant, norms or leaf windows. Constant time.
  static absl::StatusOr<Trapdoor> Create(const ParameterSet& set, PolynomialRow public_row,
                                         const Basis& basis);

  // A short t with t_0 + t_1 h + ... + t_last a = target (Algorithm 6.4), in constant time.
  // `offsets` is as in PreimageSampler::Sample.
  PolynomialRow Sample(PolynomialView a, PolynomialView target, RandomStream& random,
                       PolynomialRow* offsets = nullptr) const;

  // Sample, seeded by the operating system and checked as its recipient will check it.
  absl::StatusOr<PolynomialRow> Extract(PolynomialView a, PolynomialView b) const;

  // A basis that Create accepts for the public row (h, a) (Algorithm 6.3). The root's basis is used
  // in constant time; the arithmetic on the new basis is not constant time.
  absl::StatusOr<Basis> Delegate(PolynomialView a, DelegationCost& cost) const;

  // The level of the keys that it issues.
  size_t level() const { return public_row_.size(); }
  const PreimageSampler& preimages() const { return preimages_; }

 private:
  Trapdoor(const ParameterSet& set, PolynomialRow public_row, PreimageSampler preimages);
  PolynomialRow SampleBasisRow(PolynomialView a) const;

  const ParameterSet* set_;
  const Ring* ring_;
  PolynomialRow public_row_;
  PreimageSampler preimages_;
  CentredSampler last_sampler_;
};

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_LATTE_TRAPDOOR_H_
