#ifndef LATTE_CLIENT_SDK_KEY_ID_H_
#define LATTE_CLIENT_SDK_KEY_ID_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/realm/realm.h"
#include "latte/info.h"

namespace latte {

// Names one user key, in stanzas and in the key cache.
struct KeyId {
  Digest realm;
  Recipient recipient;
  uint64_t generation;
  uint64_t epoch;

  // Fingerprint, name, generation and epoch. Only the one spelling of each is read back.
  std::vector<std::string> ToWords() const;
  static std::optional<KeyId> FromWords(std::span<const std::string> words);

  Identity IdentityIn(const Realm& its_realm) const {
    return its_realm.UserIdentity(recipient, generation, epoch);
  }
  KeyInfo ToInfo() const;
  auto operator<=>(const KeyId&) const = default;
};

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_KEY_ID_H_
