// Reads a NIST .rsp file on standard input, and prints "ok" or "bad" for each case's sm and pk.
#include <iostream>

#include "core/base/simd_path.h"
#include "tests/tools/falcon/response_file.h"
#include "tests/tools/falcon/signed_message.h"

namespace {

int BadUsage(std::string_view cause) {
  std::cerr << "falcon_open: " << cause << "\nusage: falcon_open < FILE.rsp\n";
  return 2;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  if (argc != 1) return BadUsage("it takes no arguments");
  const absl::Status simd = latte::CheckSimdEnvironment();
  if (!simd.ok()) return BadUsage(simd.message());
  const std::vector<latte::ResponseCase> cases = latte::ReadResponseFile(std::cin);
  if (cases.empty()) return BadUsage("the input has no \"name = value\" lines");
  for (const latte::ResponseCase& known : cases) {
    const bool opens = latte::falcon::OpensSignedMessage(known.Hex("pk"), known.Hex("sm"));
    std::cout << (opens ? "ok\n" : "bad\n");
  }
  return 0;
}
