// Marks what is secret and what may be seen, for the taint test: valgrind then reports any branch
// or address that depends on a secret. The marks are in every build, so the test covers the very
// code that ships. Each use of Declassify says why its value is safe to leak.
#ifndef LATTE_CORE_BASE_CONSTANT_TIME_H_
#define LATTE_CORE_BASE_CONSTANT_TIME_H_

#include <cstddef>

namespace latte {
namespace internal {

extern bool track_secrets;
[[gnu::cold]] void MarkSecret(const void* data, size_t size);
[[gnu::cold]] void MarkPublic(const void* data, size_t size);

}  // namespace internal

// Turns the marks on. Call it before any other thread starts.
void TrackSecrets();

inline void Classify(const void* data, size_t size) {
  if (internal::track_secrets) internal::MarkSecret(data, size);
}

inline void Declassify(const void* data, size_t size) {
  if (internal::track_secrets) internal::MarkPublic(data, size);
}

template <typename T>
[[gnu::always_inline]] inline T Declassified(T value) {
  if (!internal::track_secrets) [[likely]] {
    return value;
  }
  // A copy, so that `value` can stay in a register on the usual path.
  T copy = value;
  internal::MarkPublic(&copy, sizeof copy);
  return copy;
}

}  // namespace latte

#endif  // LATTE_CORE_BASE_CONSTANT_TIME_H_
