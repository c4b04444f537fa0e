#include <vector>

#include "tests/fuzz/target.h"

namespace latte::fuzz {

Target Planted() {
  return {{{"harmless"}, [](std::string_view input) {
             const std::vector<char> copy(input.begin(), input.end());
             return !input.starts_with("planted") || copy.data()[copy.size()] == 0;
           }}};
}

}  // namespace latte::fuzz
