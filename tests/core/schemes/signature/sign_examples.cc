// Usage: sign_examples SCHEME COUNT
// Prints COUNT throwaway key pairs, each with a signature on its count under the label "example".
// `msg` is what the scheme itself signed. The golden files are this program's output.
#include <iostream>

#include "absl/log/absl_check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "core/schemes/signature/signer.h"

namespace latte {
namespace {

void Print(std::string_view name, ByteView value) {
  std::cout << name << " = " << absl::BytesToHexString(AsText(value)) << "\n";
}

void PrintExample(const SignatureScheme& scheme, const std::string& count) {
  const SecretBytes key = Signer::GenerateKey(scheme);
  const Signer signer = Signer::Create(scheme, key).value();
  std::cout << "\ncount = " << count << "\n";
  Print("sk", key);
  Print("pk", signer.public_key());
  Print("msg", LabelledMessage("example", AsBytes(count)));
  Print("sig", signer.Sign("example", AsBytes(count)));
}

}  // namespace
}  // namespace latte

int main(int argc, char** argv) {
  int count = 0;
  ABSL_QCHECK(argc == 3 && absl::SimpleAtoi(argv[2], &count))
      << "usage: sign_examples SCHEME COUNT";
  const auto scheme = latte::FindSignatureScheme(argv[1]);
  ABSL_QCHECK_OK(scheme);
  std::cout << "# " << (*scheme)->name << ": these keys are public and protect nothing.\n";
  for (int i = 0; i < count; ++i) latte::PrintExample(**scheme, std::to_string(i));
  return 0;
}
