// The ffLDL sub-tree of one basis row, in real arithmetic only (the thesis's Theorem 16).
//
// A node pairs its values D+ and D- at the roots w and -w. Its children get their arithmetic and
// harmonic means, and its L is w times the real "skew" (D+ - D-) / (D+ + D-). Only the skew is
// stored: ffSampling multiplies by w anyway when it merges.
//
// A block of eight leaves also has its L multiplied out, as in Klein's sampler. Then one leaf's
// error reaches the next centre in one step, where the tree would take up to seven.
#ifndef LATTE_CORE_TRAPDOOR_LDL_TREE_H_
#define LATTE_CORE_TRAPDOOR_LDL_TREE_H_

#include <bit>

#include "core/ring/complex.h"
#include "core/sampler/window_sampler.h"

namespace latte {

class LdlTree {
 public:
  static constexpr size_t kBlock = 2 * kLanes;

  // The tree's arrays, for a kernel to capture.
  struct View {
    // The size/2 skews of the node that covers the leaves from `start` to `start + size`.
    LATTE_INLINE const double* Skews(size_t start, size_t size) const {
      return data + (3 + std::countr_zero(size)) * (leaves / 2) + start / 2;
    }
    // What the error of leaf `from` of the block at `start` is multiplied by, to shift each earlier
    // leaf of that block: a real and an imaginary part for each.
    LATTE_INLINE const double* Shifts(size_t start, size_t from) const {
      return Skews(0, 2 * leaves) + start * (kBlock - 1) + from * (from - 1);
    }
    LATTE_INLINE SigmaTerms<double> Leaf(size_t leaf) const {
      return {data[leaf], data[leaves + leaf]};
    }

    const double* data;
    // n/2. Each leaf serves two coefficients.
    size_t leaves;
  };

  // Builds it in double-double and constant time from one of GramSchmidt::diagonal, for lattice
  // vectors of width `sigma`, then rounds it to double. `roots` are laid out as FftRoots.
  LdlTree(Polynomial diagonal, double sigma, const SigmaWindow& window,
          ComplexArray<const double> roots);

  View view() const { return {data_.data(), leaves_}; }
  // 1 if a leaf's sigma is outside the window, otherwise 0.
  unsigned misses_window() const { return misses_window_; }

 private:
  size_t leaves_;
  // The leaves' precisions, their penalties, the skews of each level from the bottom up, and then
  // the blocks' shifts.
  LockedVector<double> data_;
  unsigned misses_window_;
};

}  // namespace latte

#endif  // LATTE_CORE_TRAPDOOR_LDL_TREE_H_
