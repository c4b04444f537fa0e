// What libFuzzer runs. A target is a list of readers, and an input's first byte picks one.
#ifndef LATTE_TESTS_FUZZ_TARGET_H_
#define LATTE_TESTS_FUZZ_TARGET_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace latte::fuzz {

struct Reader {
  // Inputs that `read` must accept, so that fuzzing starts behind the first checks.
  std::vector<std::string> seeds;
  // Whether the product accepted the input. A broken promise of the product is a failed CHECK.
  std::function<bool(std::string_view)> read;
};

using Target = std::vector<Reader>;

Target AgeHeader();
Target AgeArmor();
Target AgeStanza();
Target Plugin();
Target RealmFile();
Target Names();
Target Keys();
Target Ciphertexts();
Target Signatures();
Target Delegation();
Target Shares();
Target Backups();
Target Policies();
Target Batches();
// Reads past a buffer for one input, which only a build with coverage and ASan finds.
Target Planted();

}  // namespace latte::fuzz

#endif  // LATTE_TESTS_FUZZ_TARGET_H_
