#include "client/sdk/key_id.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace latte {

std::vector<std::string> KeyId::ToWords() const {
  return {FormatFingerprint(realm), recipient.ToString(), absl::StrCat(generation),
          absl::StrCat(epoch)};
}

std::optional<KeyId> KeyId::FromWords(std::span<const std::string> words) {
  if (words.size() != 4) return std::nullopt;
  const absl::StatusOr<Digest> realm = ParseFingerprint(words[0]);
  const absl::StatusOr<Recipient> recipient = ParseRecipient(words[1]);
  if (!realm.ok() || !recipient.ok()) return std::nullopt;
  KeyId id = {*realm, *recipient, 0, 0};
  const bool valid = absl::SimpleAtoi(words[2], &id.generation) &&
                     absl::SimpleAtoi(words[3], &id.epoch) &&
                     id.recipient.department.empty() == (id.generation == 0) &&
                     std::ranges::equal(id.ToWords(), words);
  return valid ? std::optional(id) : std::nullopt;
}

KeyInfo KeyId::ToInfo() const {
  return {FormatFingerprint(realm), recipient.ToString(), generation, epoch};
}

}  // namespace latte
