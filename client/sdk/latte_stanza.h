// The age stanza that wraps a file key for one Latte identity. See docs/formats/encrypted-file.md.
#ifndef LATTE_CLIENT_SDK_LATTE_STANZA_H_
#define LATTE_CLIENT_SDK_LATTE_STANZA_H_

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/age/keys.h"
#include "client/age/stanza.h"
#include "client/sdk/key_id.h"
#include "core/schemes/latte/encryption.h"

namespace latte {

inline constexpr std::string_view kStanzaType = "latte/v1";

// The key that a file for `name`, as typed, is encrypted to: now, or in `epoch`. InvalidArgument
// if the realm file has expired, or nobody could ever be issued that key.
absl::StatusOr<KeyId> ChooseKey(const Realm& realm, std::string_view name,
                                std::optional<uint64_t> epoch = std::nullopt);

absl::StatusOr<age::Stanza> WrapFileKey(const Realm& realm, const KeyId& id,
                                        const age::FileKey& file_key);

// It borrows the body from the age::Stanza that it was parsed from.
struct LatteStanza {
  KeyId id;
  ByteView body;
};

// Nothing for a stanza of another type; DataLoss for a malformed one of ours.
absl::StatusOr<std::optional<LatteStanza>> ParseStanza(const age::Stanza& stanza);
absl::StatusOr<std::vector<LatteStanza>> ParseStanzas(std::span<const age::Stanza> stanzas);

// What can be checked without a key, so that none is fetched in vain.
absl::Status CheckStanza(const Realm& realm, const LatteStanza& stanza);

// `key` is the one that the stanza names. Every failure is the same DataLoss.
absl::StatusOr<age::FileKey> UnwrapFileKey(const LatteStanza& stanza, const Decryptor& key);

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_LATTE_STANZA_H_
