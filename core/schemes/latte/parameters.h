#ifndef LATTE_CORE_SCHEMES_LATTE_PARAMETERS_H_
#define LATTE_CORE_SCHEMES_LATTE_PARAMETERS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

namespace latte {

// Anything weaker must be asked for with --allow-weak.
inline constexpr int kMinimumSecurityBits = 120;

// One row of Table 6.1 in Zhao's thesis. The ring is Z_q[x] / (x^degree + 1).
struct ParameterSet {
  std::string_view name;
  size_t degree;
  uint64_t modulus;
  // f and g have width facct_k / sqrt(2 ln 2).
  uint32_t facct_k;
  // The longest identity path: 2 where the root can delegate, otherwise 1.
  size_t max_level;
  // sigma[level - 1] is the width of the keys, and of the sampled basis rows, at that level.
  std::array<double, 2> sigma;
  // Classical core-SVP estimate.
  int security_bits;

  bool can_delegate() const { return max_level > 1; }
};

// latte-1 to latte-4. They live for the whole program, so compare them by address.
std::span<const ParameterSet> AllParameterSets();
const ParameterSet& DefaultParameterSet();
// InvalidArgument, with the choices, for an unknown name.
absl::StatusOr<const ParameterSet*> FindParameterSet(std::string_view name);

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_LATTE_PARAMETERS_H_
