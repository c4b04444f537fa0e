#ifndef LATTE_CORE_TRAPDOOR_PREIMAGE_SAMPLER_H_
#define LATTE_CORE_TRAPDOOR_PREIMAGE_SAMPLER_H_

#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ring/ring.h"
#include "core/trapdoor/basis.h"
#include "core/trapdoor/ldl_tree.h"
#include "core/trapdoor/limb_product.h"
#include "core/trapdoor/ternary_tree.h"

namespace latte {

// Samples short solutions of s_0 + s_1 a_1 + ... = c mod q with a secret basis of the solutions
// for c = 0. Immutable and thread-safe; both of its functions take constant time.
class PreimageSampler {
 public:
  // `public_row` holds a_1, ... as NTT values, and `windows` the leaf sigmas allowed for each row.
  // Coefficients must be below 2^31. DataLoss unless the rows are in the lattice, their
  // determinant is q and every leaf is in its window.
  static absl::StatusOr<PreimageSampler> Create(const Ring& ring,
                                                std::span<const PolynomialView> public_row,
                                                const Basis& basis, double sigma,
                                                std::span<const SigmaWindow> windows);

  // A spherical Gaussian solution of width sigma < 2^31, for c given as NTT values.
  // `offsets` is as in FfSample, for each row.
  PolynomialRow Sample(PolynomialView target, RandomStream& random,
                       PolynomialRow* offsets = nullptr) const;

  // Tree is TernaryTree in the ternary ring.
  template <typename Tree = LdlTree>
  const Tree& tree(size_t row) const {
    return std::get<Tree>(rows_[row].tree);
  }

 private:
  using Locked = LockedVector<double>;
  struct Row {
    // This row's entry in the first row of adj B, as NTT values mod q.
    Locked cofactor;
    size_t limbs;
    // What its centre minus its sample is multiplied by, to shift each earlier row's centre.
    std::vector<LimbFactor> shifts;
    std::variant<LdlTree, TernaryTree> tree;
    WindowSampler leaf_sampler;
  };

  PreimageSampler(const Ring& ring, const PolynomialRow& orthogonal)
      : ring_(&ring), orthogonal_(orthogonal) {}

  const Ring* ring_;
  // Each row's part that is orthogonal to the earlier rows, one entry after another.
  WovenSpectra orthogonal_;
  std::vector<Row> rows_;
};

}  // namespace latte

#endif  // LATTE_CORE_TRAPDOOR_PREIMAGE_SAMPLER_H_
