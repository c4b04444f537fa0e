#ifndef LATTE_CORE_SCHEMES_LATTE_IDENTITY_H_
#define LATTE_CORE_SCHEMES_LATTE_IDENTITY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/hash.h"

namespace latte {

// One step down the hierarchy. The role is hashed, so a user named like a department has an
// unrelated identity.
struct IdentityPart {
  enum class Role : uint8_t { kDepartment = 1, kUser = 2 };

  Role role;
  std::string name;
  // A department's generation or a user's epoch.
  uint64_t period;

  bool operator==(const IdentityPart&) const = default;
};

// The root has an empty path, a department [department], and a user [user] or [department, user].
struct Identity {
  // The realm's fingerprint.
  Digest realm;
  std::vector<IdentityPart> path;

  size_t level() const { return path.size(); }
  Identity Child(IdentityPart part) const {
    Identity child = *this;
    child.path.push_back(std::move(part));
    return child;
  }
  bool operator==(const Identity&) const = default;
};

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_LATTE_IDENTITY_H_
