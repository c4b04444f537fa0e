// One tail of reordering.h at any centre in [0, 1/2], summed term by term, for sigma >= 2.
#ifndef LATTE_CORE_SAMPLER_CDT_TAIL_SUM_H_
#define LATTE_CORE_SAMPLER_CDT_TAIL_SUM_H_

#include <cstddef>

namespace latte {

// In double precision.
double TailVartime(double sigma, double centre, size_t rank);

// In single precision, with fewer terms.
double RoughTailVartime(double sigma, double centre, size_t rank);
inline constexpr double kRoughTailRelativeError = 0x1p-12;

}  // namespace latte

#endif  // LATTE_CORE_SAMPLER_CDT_TAIL_SUM_H_
