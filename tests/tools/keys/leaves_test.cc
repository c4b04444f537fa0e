#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "tests/tools/keys/vectors.h"

namespace latte {
namespace {

void ExpectClose(const Polynomial& ours, const Polynomial& theirs, double tolerance) {
  ASSERT_EQ(ours.size(), theirs.size());
  for (size_t i = 0; i < ours.size(); ++i) ASSERT_NEAR(ours[i] / theirs[i], 1, tolerance) << i;
}

TEST(Leaves, MatchTheAuthorsTreesAndTheirExactValues) {
  const char* shared = secure_getenv("LATTE_SHARED");
  ASSERT_NE(shared, nullptr) << "set LATTE_SHARED to the folder of outside test data";
  for (int index = 1; index <= 4; ++index) {
    const Vectors vectors =
        Vectors::Read(absl::StrCat(shared, "/vectors/latte/latte", index, "_a.json"));
    for (size_t level = 1; level <= vectors.set->max_level; ++level) {
      SCOPED_TRACE(absl::StrCat(vectors.set->name, " level ", level));
      const Trapdoor trapdoor = vectors.TrapdoorFor(level);
      Polynomial all;
      for (size_t row = 0; row <= level; ++row) {
        const LdlTree::View tree = trapdoor.preimages().tree(row).view();
        Polynomial sigmas;
        for (size_t i = 0; i < tree.leaves; ++i)
          sigmas.push_back(std::sqrt(0.5 / tree.Leaf(i).precision));
        ExpectClose(sigmas, vectors.leaves_by_row[level - 1][row], 1e-12);
        all.insert(all.end(), sigmas.begin(), sigmas.end());
      }
      std::ranges::sort(all);
      ExpectClose(all, vectors.sorted_leaves[level - 1], 0x1p-50);
    }
  }
}

}  // namespace
}  // namespace latte
