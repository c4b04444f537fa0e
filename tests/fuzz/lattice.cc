// Latte's keys, bases and ciphertexts, and the keys and signatures of each signature scheme.
#include "absl/log/absl_check.h"
#include "core/schemes/latte/encryption.h"
#include "core/schemes/latte/issuer.h"
#include "core/schemes/latte/secret_keys.h"
#include "tests/core/schemes/latte/golden_identities.h"
#include "tests/fuzz/fixtures.h"
#include "tests/fuzz/target.h"

namespace latte::fuzz {
namespace {

// Most mutations change an input's length, which these formats check first. So there are two
// readers: one takes the input as it is, and one as edits (offset, offset, mask) to the seed.
void AddReaders(Target& target, const std::string& seed,
                const std::function<bool(std::string_view)>& read) {
  target.push_back({{seed}, read});
  target.push_back({{std::string(3, '\0')}, [seed, read](std::string_view edits) {
                      std::string edited = seed;
                      for (ByteView rest = AsBytes(edits); rest.size() >= 3;
                           rest = rest.subspan(3)) {
                        char& byte = edited[(rest[0] << 8 | rest[1]) % edited.size()];
                        byte = static_cast<char>(byte ^ rest[2]);
                      }
                      return read(edited);
                    }});
}

// For inputs that nobody without a secret could vary: only the seed itself may pass.
void AddUnforgeable(Target& target, const std::string& seed,
                    const std::function<bool(ByteView)>& read) {
  AddReaders(target, seed, [seed, read](std::string_view input) {
    const bool accepted = read(AsBytes(input));
    ABSL_CHECK_EQ(accepted, input == seed);
    return accepted;
  });
}

}  // namespace

Target Keys() {
  Target target;
  for (const ParameterSet& set : AllParameterSets()) {
    const PublicKey public_key = GoldenPublicKey(set);
    AddReaders(target, GoldenLatte(set, "public"), [&set](std::string_view input) {
      const absl::StatusOr<PublicKey> key = PublicKey::Parse(set, AsBytes(input));
      ABSL_CHECK(!key.ok() || AsText(key->encoded()) == input);
      return Accepted(key);
    });
    AddUnforgeable(target, GoldenLatte(set, "key"), [&set, public_key](ByteView input) {
      return Accepted(Decryptor::Create(public_key, GoldenUser(set), input));
    });
    AddUnforgeable(target, GoldenLatte(set, "basis"), [&set, public_key](ByteView input) {
      return Accepted(Issuer::Create(public_key, GoldenManager(set), input));
    });
  }
  for (const SignatureScheme& scheme : AllSignatureSchemes()) {
    AddReaders(target, Text(GoldenSignature(scheme).Hex("sk")), [&scheme](std::string_view input) {
      return Accepted(Signer::Create(scheme, AsBytes(input)));
    });
  }
  return target;
}

Target Ciphertexts() {
  Target target;
  for (const ParameterSet& set : AllParameterSets()) {
    const Decryptor key =
        Decryptor::Create(GoldenPublicKey(set), GoldenUser(set), AsBytes(GoldenLatte(set, "key")))
            .value();
    AddUnforgeable(target, GoldenLatte(set, "ciphertext"),
                   [key](ByteView input) { return Accepted(key.Decrypt(input)); });
  }
  return target;
}

Target Signatures() {
  Target target;
  for (const SignatureScheme& scheme : AllSignatureSchemes()) {
    const ResponseCase golden = GoldenSignature(scheme);
    const Bytes key = golden.Hex("pk"), message = golden.Hex("msg"), signature = golden.Hex("sig");
    AddUnforgeable(target, Text(signature),
                   [=](ByteView input) { return scheme.verify(key, message, input); });
    AddReaders(target, Text(key), [=](std::string_view input) {
      return scheme.verify(AsBytes(input), message, signature);
    });
  }
  return target;
}

}  // namespace latte::fuzz
