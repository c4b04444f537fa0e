#include "client/sdk/latte_stanza.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/base/random.h"
#include "core/realm/resolve.h"

namespace latte {
namespace {

constexpr size_t kSealedKeyBytes = sizeof(age::FileKey) + age::kTagBytes;

// Latte carries a fresh 256-bit secret, not the 128-bit file key itself: its coins come from its
// message, which must therefore be as hard to guess as the scheme is to break.
age::Key WrappingKey(const Message& secret, const KeyId& id) {
  return age::DeriveKey(secret, AsBytes(absl::StrJoin(id.ToWords(), " ")), kStanzaType);
}

absl::Status DoesNotOpen(const KeyId& id) {
  return age::DamagedHeader(
      absl::StrCat("the stanza for ", id.recipient.ToString(), " does not open with its key"));
}

}  // namespace

absl::StatusOr<KeyId> ChooseKey(const Realm& realm, std::string_view name,
                                std::optional<uint64_t> epoch) {
  const absl::Time now = absl::Now();
  ABSL_RETURN_IF_ERROR(realm.CheckNotExpired(now));
  ABSL_ASSIGN_OR_RETURN(Recipient recipient, ResolveRecipient(realm, name));
  if (!epoch) {
    ABSL_ASSIGN_OR_RETURN(epoch, realm.epochs().At(now));
  }
  ABSL_RETURN_IF_ERROR(realm.epochs().CheckRange(*epoch));
  const uint64_t generation = realm.FindManager(recipient.department)->generation;
  return KeyId{realm.fingerprint(), std::move(recipient), generation, *epoch};
}

absl::StatusOr<age::Stanza> WrapFileKey(const Realm& realm, const KeyId& id,
                                        const age::FileKey& file_key) {
  ABSL_ASSIGN_OR_RETURN(const Encryptor encryptor,
                        Encryptor::Create(realm.public_key(), id.IdentityIn(realm)));
  Message secret;
  SystemRandom(secret);
  const Bytes ciphertext = encryptor.Encrypt(secret);

  age::Stanza stanza = {id.ToWords(), SecretBytes(ciphertext.size() + kSealedKeyBytes)};
  stanza.arguments.emplace(stanza.arguments.begin(), kStanzaType);
  std::ranges::copy(ciphertext, stanza.body.begin());
  age::Seal(WrappingKey(secret, id), {}, file_key, std::span(stanza.body).last(kSealedKeyBytes));
  return stanza;
}

absl::StatusOr<std::optional<LatteStanza>> ParseStanza(const age::Stanza& stanza) {
  if (stanza.type() != kStanzaType) return std::nullopt;
  std::optional<KeyId> id = KeyId::FromWords(std::span(stanza.arguments).subspan(1));
  if (!id || stanza.body.size() < kSealedKeyBytes) {
    return age::DamagedHeader("a Latte stanza is malformed, or has a number out of range");
  }
  return LatteStanza{*std::move(id), stanza.body};
}

absl::StatusOr<std::vector<LatteStanza>> ParseStanzas(std::span<const age::Stanza> stanzas) {
  std::vector<LatteStanza> ours;
  for (const age::Stanza& stanza : stanzas) {
    ABSL_ASSIGN_OR_RETURN(std::optional<LatteStanza> parsed, ParseStanza(stanza));
    if (parsed) ours.push_back(*std::move(parsed));
  }
  return ours;
}

absl::Status CheckStanza(const Realm& realm, const LatteStanza& stanza) {
  const ParameterSet& set = realm.public_key().set();
  const size_t level = stanza.id.IdentityIn(realm).level();
  if (level > set.max_level || stanza.body.size() != CiphertextSize(set, level) + kSealedKeyBytes) {
    return age::DamagedHeader(
        absl::StrCat("the stanza for ", stanza.id.recipient.ToString(), " has the wrong size"));
  }
  return realm.epochs().CheckRange(stanza.id.epoch);
}

absl::StatusOr<age::FileKey> UnwrapFileKey(const LatteStanza& stanza, const Decryptor& key) {
  const absl::StatusOr<Message> secret =
      key.Decrypt(stanza.body.first(stanza.body.size() - kSealedKeyBytes));
  age::FileKey file_key;
  if (!secret.ok() || !age::Open(WrappingKey(*secret, stanza.id), {},
                                 stanza.body.last(kSealedKeyBytes), file_key)) {
    return DoesNotOpen(stanza.id);
  }
  return file_key;
}

}  // namespace latte
