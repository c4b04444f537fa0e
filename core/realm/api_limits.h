// Limits of the key service that clients check before they call, and servers again.
#ifndef LATTE_CORE_REALM_API_LIMITS_H_
#define LATTE_CORE_REALM_API_LIMITS_H_

#include <cstddef>

namespace latte {

inline constexpr size_t kMaxBatchRequests = 4096;
inline constexpr size_t kMaxReasonBytes = 512;

}  // namespace latte

#endif  // LATTE_CORE_REALM_API_LIMITS_H_
