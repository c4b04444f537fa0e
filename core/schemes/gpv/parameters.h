// GPV hash-and-sign on the gadget trapdoor. Each set has the modulus and the number of digits at
// which forging costs about as much as recovering the key; docs/formats/gpv.md has the estimates.
#ifndef LATTE_CORE_SCHEMES_GPV_PARAMETERS_H_
#define LATTE_CORE_SCHEMES_GPV_PARAMETERS_H_

#include <string_view>

#include "core/ring/ring.h"

namespace latte::gpv {

struct Parameters {
  const Ring& ring() const { return Ring::Get(degree, modulus); }

  std::string_view name;
  size_t degree;
  uint64_t modulus;
  // The gadget's k.
  size_t digits;
  // 1.1 times a preimage's expected norm, rounded down to thousands.
  double norm_bound;
  // Of each coefficient in a signature.
  int coefficient_bits;
  // Classical core-SVP estimate.
  int security_bits;
};

inline constexpr Parameters kGpv512 = {"gpv-512", 512, 1'038'337, 5, 311'000, 16, 63};
inline constexpr Parameters kGpv1024 = {"gpv-1024", 1024, 1'038'337, 5, 623'000, 16, 158};
inline constexpr Parameters kGpv2048 = {"gpv-2048", 2048, 16'760'833, 4, 4'366'000, 19, 296};

}  // namespace latte::gpv

#endif  // LATTE_CORE_SCHEMES_GPV_PARAMETERS_H_
