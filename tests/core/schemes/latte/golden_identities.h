#ifndef LATTE_TESTS_CORE_SCHEMES_LATTE_GOLDEN_IDENTITIES_H_
#define LATTE_TESTS_CORE_SCHEMES_LATTE_GOLDEN_IDENTITIES_H_

#include "core/schemes/latte/identity.h"
#include "core/schemes/latte/parameters.h"

namespace latte {

// Whom the golden files of `set` belong to.
inline Identity GoldenManager(const ParameterSet& set) {
  Identity root{};
  root.realm.fill(7);
  return set.can_delegate() ? root.Child({IdentityPart::Role::kDepartment, "eng", 1}) : root;
}

inline Identity GoldenUser(const ParameterSet& set) {
  return GoldenManager(set).Child({IdentityPart::Role::kUser, "alice@example.com", 2900});
}

}  // namespace latte

#endif  // LATTE_TESTS_CORE_SCHEMES_LATTE_GOLDEN_IDENTITIES_H_
