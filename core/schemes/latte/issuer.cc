#include "core/schemes/latte/issuer.h"

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/schemes/latte/public_key_values.h"
#include "core/schemes/latte/secret_keys.h"
#include "core/schemes/latte/trapdoor.h"

namespace latte {

struct Issuer::State {
  // The polynomial that a child of this manager hashes to.
  Polynomial ChildPolynomial(IdentityPart::Role role, std::string_view name,
                             uint64_t period) const {
    const Identity child = identity.Child({role, std::string(name), period});
    return IdentityPolynomial(RingOf(public_key.set()), child, child.level());
  }

  PublicKey public_key;
  Identity identity;
  Trapdoor trapdoor;
};

MasterKeys KeyGen(const ParameterSet& set) {
  const absl::Cleanup wipe = WipeGmpStack;
  RandomStream random = RandomStream::FromSystem();
  NtruTrapdoor root = GenerateRootTrapdoor(set, random);
  // b is published, so it has a stream of its own.
  RandomStream public_random = RandomStream::FromSystem();
  return {MakePublicKey(set, std::move(root.h), RingOf(set).UniformVartime(public_random)),
          EncodeBasis(root.basis)};
}

absl::StatusOr<Issuer> Issuer::Create(const PublicKey& public_key, const Identity& manager,
                                      ByteView basis) {
  const absl::Cleanup wipe = WipeStack;
  const ParameterSet& set = public_key.set();
  if (manager.level() >= set.max_level ||
      (manager.level() == 1 && manager.path[0].role != IdentityPart::Role::kDepartment)) {
    return absl::InvalidArgumentError(
        absl::StrCat("this identity is not a key manager's in ", set.name));
  }
  ABSL_ASSIGN_OR_RETURN(const Basis rows, DecodeBasis(set, manager.level() + 2, basis));
  absl::StatusOr<Trapdoor> trapdoor = Trapdoor::Create(set, PublicRow(public_key, manager), rows);
  if (!trapdoor.ok()) {
    return absl::DataLossError(
        absl::StrCat("the basis is not this key manager's: ", trapdoor.status().message()));
  }
  return Issuer(std::make_shared<const State>(public_key, manager, *std::move(trapdoor)));
}

absl::StatusOr<SecretBytes> Issuer::Extract(std::string_view name, uint64_t epoch) const {
  const absl::Cleanup wipe = WipeStack;
  const Polynomial a = state_->ChildPolynomial(IdentityPart::Role::kUser, name, epoch);
  ABSL_ASSIGN_OR_RETURN(const PolynomialRow key,
                        state_->trapdoor.Extract(a, state_->public_key.values().b));
  return EncodeUserKey(state_->public_key.set(), key);
}

absl::StatusOr<SecretBytes> Issuer::Delegate(std::string_view name, uint64_t generation,
                                             DelegationCost* cost) const {
  const absl::Cleanup wipe = WipeGmpStack;
  const Polynomial a = state_->ChildPolynomial(IdentityPart::Role::kDepartment, name, generation);
  DelegationCost unwanted;
  ABSL_ASSIGN_OR_RETURN(const Basis basis,
                        state_->trapdoor.Delegate(a, cost != nullptr ? *cost : unwanted));
  return EncodeBasis(basis);
}

const Identity& Issuer::identity() const { return state_->identity; }

}  // namespace latte
