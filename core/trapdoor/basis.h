#ifndef LATTE_CORE_TRAPDOOR_BASIS_H_
#define LATTE_CORE_TRAPDOOR_BASIS_H_

#include <vector>

#include "core/ring/polynomial.h"

namespace latte {

// The rows of a 2 x 2 NTRU basis or a 3 x 3 ModNTRU basis, with integer coefficients.
using Basis = std::vector<PolynomialRow>;

inline constexpr size_t kMaxRank = 3;

}  // namespace latte

#endif  // LATTE_CORE_TRAPDOOR_BASIS_H_
