#include "core/schemes/latte/parameters.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace latte {
namespace {

constexpr uint64_t Prime(int high, int low) { return (1ULL << high) - (1ULL << low) + 1; }

constexpr ParameterSet kSets[] = {
    {"latte-1", 1024, Prime(24, 14), 125, 1, {5513.28895421901, 0}, 124},
    {"latte-2", 2048, Prime(25, 12), 125, 1, {7900.24361166743, 0}, 282},
    {"latte-3", 1024, Prime(36, 20), 7980, 2, {351968.3668373417, 22559988.02795155}, 68},
    {"latte-4", 2048, Prime(38, 26), 11284, 2, {713170.7913124426, 65489528.12267481}, 164},
};

}  // namespace

std::span<const ParameterSet> AllParameterSets() { return kSets; }

const ParameterSet& DefaultParameterSet() { return kSets[3]; }

absl::StatusOr<const ParameterSet*> FindParameterSet(std::string_view name) {
  for (const ParameterSet& set : kSets) {
    if (set.name == name) return &set;
  }
  return absl::InvalidArgumentError(absl::StrCat("unknown parameter set \"",
                                                 absl::CEscape(name.substr(0, 40)),
                                                 "\"; use latte-1, latte-2, latte-3 or latte-4"));
}

}  // namespace latte
