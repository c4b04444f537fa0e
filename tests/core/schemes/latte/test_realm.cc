#include "tests/core/schemes/latte/test_realm.h"

namespace latte {

TestRealm::TestRealm(const ParameterSet& set) : TestRealm(KeyGen(set)) {}

TestRealm::TestRealm(MasterKeys keys)
    : public_key_(keys.public_key), bases_{std::move(keys.basis)} {
  const Identity root{.realm = LabelledHash("test realm").Add(public_key_.encoded()).Finish(),
                      .path = {}};
  issuers_.push_back(Issuer::Create(public_key_, root, bases_[0]).value());
  if (!public_key_.set().can_delegate()) return;
  bases_.push_back(issuers_[0].Delegate("eng", 1).value());
  const Identity eng = root.Child({IdentityPart::Role::kDepartment, "eng", 1});
  issuers_.push_back(Issuer::Create(public_key_, eng, bases_[1]).value());
}

Identity TestRealm::User(size_t level, std::string name, uint64_t epoch) const {
  return issuer(level).identity().Child({IdentityPart::Role::kUser, std::move(name), epoch});
}

SecretBytes TestRealm::KeyFor(const Identity& user) const {
  return issuer(user.level()).Extract(user.path.back().name, user.path.back().period).value();
}

Encryptor TestRealm::EncryptorFor(const Identity& user) const {
  return Encryptor::Create(public_key_, user).value();
}

Decryptor TestRealm::DecryptorFor(const Identity& user) const {
  return Decryptor::Create(public_key_, user, KeyFor(user)).value();
}

}  // namespace latte
