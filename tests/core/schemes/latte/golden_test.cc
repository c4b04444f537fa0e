// What the first release stored must open in every later one. Never regenerate these files.
#include <gtest/gtest.h>

#include <fstream>
#include <numeric>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/schemes/latte/encryption.h"
#include "core/schemes/latte/issuer.h"
#include "core/schemes/latte/public_key_values.h"
#include "core/schemes/latte/secret_keys.h"
#include "core/schemes/latte/trapdoor.h"
#include "tests/core/sampler/distribution.h"
#include "tests/core/schemes/latte/golden_identities.h"

namespace latte {
namespace {

Bytes Golden(const ParameterSet& set, std::string_view kind) {
  std::ifstream in(absl::StrCat("tests/core/schemes/latte/golden/", set.name, ".", kind),
                   std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

TEST(Golden, StoredKeysAndBasesOpenStoredCiphertexts) {
  Message message;
  std::iota(message.begin(), message.end(), 0);
  for (const ParameterSet& set : AllParameterSets()) {
    const Identity manager = GoldenManager(set), alice = GoldenUser(set);
    const PublicKey public_key = PublicKey::Parse(set, Golden(set, "public")).value();
    const auto open = [&](ByteView key) {
      return Decryptor::Create(public_key, alice, key)
          .value()
          .Decrypt(Golden(set, "ciphertext"))
          .value();
    };
    EXPECT_EQ(open(Golden(set, "key")), message);
    const Bytes shared = Golden(set, "shared");
    EXPECT_EQ(Decryptor::Create(public_key, alice, Golden(set, "key"))
                  ->DecryptShared(SplitShared(set, shared))
                  .value(),
              message);
    const Issuer issuer = Issuer::Create(public_key, manager, Golden(set, "basis")).value();
    const IdentityPart& name = alice.path.back();
    EXPECT_EQ(open(issuer.Extract(name.name, name.period).value()), message);
  }
}

// Each SIMD path runs this test. The digest is no promise: a change to how the samplers use their
// random bits may change it, on all paths alike.
TEST(Golden, EveryPathSamplesTheSameKeyFromTheSameSeed) {
  const ParameterSet& set = DefaultParameterSet();
  const PublicKey public_key = PublicKey::Parse(set, Golden(set, "public")).value();
  const Basis basis = DecodeBasis(set, 3, Golden(set, "basis")).value();
  const Trapdoor trapdoor =
      Trapdoor::Create(set, PublicRow(public_key, GoldenManager(set)), basis).value();
  RandomStream random = SeededStream("paths");
  const PolynomialRow key = trapdoor.Sample(public_key.values().h, public_key.values().b, random);
  const Digest digest = LabelledHash("paths").Add(EncodeUserKey(set, key)).Finish();
  EXPECT_EQ(absl::BytesToHexString(AsText(digest)).substr(0, 16), "09945ecc786af619");
}

}  // namespace
}  // namespace latte
