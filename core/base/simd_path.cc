#include "core/base/simd_path.h"

#include <hwy/targets.h>

#include <cstdlib>

#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace latte {
namespace {

bool IsSupported(SimdPath path) {
  if (path == SimdPath::kPortable) return true;
  return (hwy::SupportedTargets() & (path == SimdPath::kAvx2 ? HWY_AVX2 : HWY_AVX3)) != 0;
}

SimdPath DefaultPath() {
  return IsSupported(SimdPath::kAvx2) ? SimdPath::kAvx2 : SimdPath::kPortable;
}

absl::StatusOr<SimdPath> RequestedPath() {
  const char* name = secure_getenv("LATTE_SIMD");
  if (name == nullptr || *name == '\0') return DefaultPath();
  for (const SimdPath path : {SimdPath::kPortable, SimdPath::kAvx2, SimdPath::kAvx512}) {
    if (SimdPathName(path) != name) continue;
    if (IsSupported(path)) return path;
    return absl::InvalidArgumentError(absl::StrCat(
        "LATTE_SIMD asks for ", name, ", which this processor lacks; unset it, or use ",
        SimdPathName(DefaultPath())));
  }
  return absl::InvalidArgumentError(absl::StrCat("LATTE_SIMD is \"", absl::CEscape(name),
                                                 "\"; unset it, or use portable, avx2 or avx512"));
}

}  // namespace

SimdPath ActiveSimdPath() {
  static const SimdPath path = RequestedPath().value_or(DefaultPath());
  return path;
}

std::string_view SimdPathName(SimdPath path) {
  constexpr std::string_view kNames[] = {"portable", "avx2", "avx512"};
  return kNames[static_cast<int>(path)];
}

absl::Status CheckSimdEnvironment() { return RequestedPath().status(); }

}  // namespace latte
