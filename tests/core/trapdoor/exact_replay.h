// ffLDL and ffSampling's centres from their definitions, in MPFR. It shares no arithmetic with the
// product, and takes none of its short cuts: the tree is complex, and every D is computed directly.
#ifndef LATTE_TESTS_CORE_TRAPDOOR_EXACT_REPLAY_H_
#define LATTE_TESTS_CORE_TRAPDOOR_EXACT_REPLAY_H_

#include <memory>
#include <vector>

#include "core/trapdoor/basis.h"

namespace latte {

class ExactReplay {
 public:
  using Table = std::vector<std::vector<long double>>;

  // Only one replay may exist at a time, since the precision is global.
  ExactReplay(const Basis& basis, double sigma, int precision_bits);
  ~ExactReplay();

  // For each row, the sigma of each leaf.
  const Table& leaf_sigmas() const;
  // For each row, centre minus sample at each leaf, in the walk that gave `solution`.
  Table Offsets(const PolynomialRow& solution) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace latte

#endif  // LATTE_TESTS_CORE_TRAPDOOR_EXACT_REPLAY_H_
