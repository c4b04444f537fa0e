#ifndef LATTE_TESTS_CORE_SCHEMES_LATTE_TEST_REALM_H_
#define LATTE_TESTS_CORE_SCHEMES_LATTE_TEST_REALM_H_

#include <vector>

#include "core/schemes/latte/encryption.h"
#include "core/schemes/latte/issuer.h"

namespace latte {

// A fresh root and, where the set allows, its department "eng". Any failure ends the program.
class TestRealm {
 public:
  explicit TestRealm(const ParameterSet& set);

  const PublicKey& public_key() const { return public_key_; }
  // The manager that issues keys at `level`, and its encoded basis.
  const Issuer& issuer(size_t level) const { return issuers_[level - 1]; }
  const SecretBytes& basis(size_t level) const { return bases_[level - 1]; }

  Identity User(size_t level, std::string name = "alice@example.com", uint64_t epoch = 2900) const;
  SecretBytes KeyFor(const Identity& user) const;
  Encryptor EncryptorFor(const Identity& user) const;
  Decryptor DecryptorFor(const Identity& user) const;

 private:
  explicit TestRealm(MasterKeys keys);

  PublicKey public_key_;
  std::vector<SecretBytes> bases_;
  std::vector<Issuer> issuers_;
};

}  // namespace latte

#endif  // LATTE_TESTS_CORE_SCHEMES_LATTE_TEST_REALM_H_
