// Keys and signatures of the first release must stay usable. Never regenerate these files.
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>

#include "core/schemes/signature/signer.h"
#include "tests/tools/falcon/response_file.h"

namespace latte {
namespace {

void CheckGolden(const SignatureScheme& scheme, const ResponseCase& golden) {
  const Bytes public_key = golden.Hex("pk");
  const ByteView message = AsBytes(golden.fields.at("count"));
  EXPECT_TRUE(VerifySignature(scheme, public_key, "example", message, golden.Hex("sig")).ok());

  const absl::StatusOr<Signer> signer = Signer::Create(scheme, golden.Hex("sk"));
  ASSERT_TRUE(signer.ok()) << signer.status();
  EXPECT_TRUE(std::ranges::equal(signer->public_key(), public_key));
  EXPECT_TRUE(scheme.verify(public_key, golden.Hex("msg"), signer->Sign("example", message)));
}

TEST(Golden, EverySchemeVerifiesItsOldSignatureAndSignsWithItsOldKey) {
  for (const SignatureScheme& scheme : AllSignatureSchemes()) {
    SCOPED_TRACE(scheme.name);
    std::ifstream file("tests/core/schemes/signature/golden/" + std::string(scheme.name) + ".rsp");
    const std::vector<ResponseCase> cases = ReadResponseFile(file);
    ASSERT_EQ(cases.size(), 1);
    CheckGolden(scheme, cases[0]);
  }
}

}  // namespace
}  // namespace latte
