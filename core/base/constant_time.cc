#include "core/base/constant_time.h"

#include <valgrind/memcheck.h>

namespace latte {
namespace internal {

bool track_secrets = false;

void MarkSecret(const void* data, size_t size) { VALGRIND_MAKE_MEM_UNDEFINED(data, size); }

void MarkPublic(const void* data, size_t size) { VALGRIND_MAKE_MEM_DEFINED(data, size); }

}  // namespace internal

void TrackSecrets() { internal::track_secrets = true; }

}  // namespace latte
