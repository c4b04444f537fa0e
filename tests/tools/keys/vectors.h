#ifndef LATTE_TESTS_TOOLS_KEYS_VECTORS_H_
#define LATTE_TESTS_TOOLS_KEYS_VECTORS_H_

#include <string>
#include <vector>

#include "core/schemes/latte/trapdoor.h"

namespace latte {

// A JSON file of bases from the Latte authors' implementation. Index 0 is level 1.
struct Vectors {
  // Ends the program if the file cannot be used.
  static Vectors Read(const std::string& path);

  Trapdoor TrapdoorFor(size_t level) const;

  const ParameterSet* set;
  // NTT values.
  Polynomial h, b;
  PolynomialRow identities;
  std::vector<Basis> bases;
  // Leaf sigmas: each row's in tree order, and all of them sorted and exact.
  std::vector<PolynomialRow> leaves_by_row;
  PolynomialRow sorted_leaves;
};

}  // namespace latte

#endif  // LATTE_TESTS_TOOLS_KEYS_VECTORS_H_
