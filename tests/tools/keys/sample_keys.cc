// Runs the product's Extract or Delegate on a published test basis, and prints each key or basis
// as a line of JSON for an outside judge.
#include <iostream>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/simd_path.h"
#include "tests/tools/keys/vectors.h"

ABSL_FLAG(std::string, vectors, "", "the JSON file that holds the bases");
ABSL_FLAG(size_t, level, 0, "extract keys at this level");
ABSL_FLAG(bool, delegate, false, "delegate bases instead");
ABSL_FLAG(size_t, count, 1000, "how many");

namespace latte {
namespace {

std::string Json(double coefficient) { return absl::StrCat(static_cast<int64_t>(coefficient)); }

template <typename Item, typename Allocator>
std::string Json(const std::vector<Item, Allocator>& items) {
  const auto append = [](std::string* out, const Item& item) { out->append(Json(item)); };
  return absl::StrCat("[", absl::StrJoin(items, ",", append), "]");
}

void Run(const Vectors& vectors, bool delegate, size_t level, size_t count) {
  const Trapdoor trapdoor = vectors.TrapdoorFor(level);
  const Polynomial& a = vectors.identities[level - 1];
  for (size_t i = 0; i < count; ++i) {
    DelegationCost cost;
    std::cout << (delegate ? Json(trapdoor.Delegate(a, cost).value())
                           : Json(trapdoor.Extract(a, vectors.b).value()))
              << '\n';
  }
}

}  // namespace
}  // namespace latte

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  const bool delegate = absl::GetFlag(FLAGS_delegate);
  const size_t level = absl::GetFlag(FLAGS_level);
  if (absl::GetFlag(FLAGS_vectors).empty() || delegate == (level != 0)) {
    std::cerr << "usage: sample_keys --vectors FILE (--level L | --delegate) --count K\n";
    return 2;
  }
  ABSL_QCHECK_OK(latte::CheckSimdEnvironment());
  latte::Run(latte::Vectors::Read(absl::GetFlag(FLAGS_vectors)), delegate, delegate ? 1 : level,
             absl::GetFlag(FLAGS_count));
  return std::cout.flush() ? 0 : 1;
}
