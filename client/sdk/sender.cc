#include "latte/sender.h"

#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/age/file.h"
#include "client/sdk/latte_stanza.h"
#include "client/sdk/realm_store.h"
#include "core/realm/resolve.h"

namespace latte {
namespace {

// In the order given, each once.
absl::StatusOr<std::vector<KeyId>> ChooseKeys(const Realm& realm,
                                              const std::vector<std::string>& names,
                                              std::optional<uint64_t> epoch) {
  if (names.empty()) return absl::InvalidArgumentError("there is no recipient to encrypt to");
  std::vector<KeyId> ids;
  std::set<Recipient> seen;
  for (const std::string& name : names) {
    ABSL_ASSIGN_OR_RETURN(KeyId id, ChooseKey(realm, name, epoch));
    epoch = id.epoch;
    if (seen.insert(id.recipient).second) ids.push_back(std::move(id));
    if (ids.size() > Sender::kMaxRecipients) {
      return absl::InvalidArgumentError(
          absl::StrCat("a file can have at most ", Sender::kMaxRecipients,
                       " recipients; for more, encrypt to a shared mailbox"));
    }
  }
  return ids;
}

}  // namespace

Sender::Sender(const Realm& realm) : realm_(std::make_shared<const Realm>(realm)) {}

absl::StatusOr<Sender> Sender::FromRealmFile(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Load(path));
  return Sender(realm);
}

absl::StatusOr<Sender> Sender::FromRealmPem(std::string_view pem) {
  ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Parse(pem));
  return Sender(realm);
}

absl::StatusOr<Sender> Sender::FromProfile(const std::string& profile) {
  ABSL_ASSIGN_OR_RETURN(ProfilePaths paths, FindProfile(profile));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, RealmStore(std::move(paths)).Current());
  return Sender(realm);
}

RealmInfo Sender::realm() const {
  const RealmContents& contents = realm_->contents();
  RealmInfo info = {.name = contents.name,
                    .fingerprint = FormatFingerprint(realm_->fingerprint()),
                    .parameter_set = std::string(contents.public_key.set().name),
                    .signature_scheme = std::string(realm_->signature_scheme().name),
                    .serial = contents.serial,
                    .epoch_length = absl::ToChronoSeconds(contents.epoch_length),
                    .expires_at = std::chrono::sys_seconds(
                        absl::ToChronoSeconds(contents.expires_at - absl::UnixEpoch())),
                    .managers = {}};
  for (const ManagerEntry& manager : contents.managers) {
    info.managers.push_back(
        {manager.department, manager.generation, manager.addresses, manager.mail_domains});
  }
  return info;
}

absl::StatusOr<std::string> Sender::Resolve(std::string_view name) const {
  ABSL_ASSIGN_OR_RETURN(const Recipient recipient, ResolveRecipient(*realm_, name));
  return recipient.ToString();
}

absl::Status Sender::Encrypt(const std::vector<std::string>& names, Source& plaintext,
                             Sink& encrypted, const EncryptOptions& options) const {
  ABSL_ASSIGN_OR_RETURN(const std::vector<KeyId> ids, ChooseKeys(*realm_, names, options.epoch));
  const age::FileKey file_key = age::NewFileKey();
  std::vector<age::Stanza> stanzas;
  for (const KeyId& id : ids) {
    ABSL_ASSIGN_OR_RETURN(age::Stanza stanza, WrapFileKey(*realm_, id, file_key));
    stanzas.push_back(std::move(stanza));
  }
  return age::WriteFile(stanzas, file_key, options.armor, plaintext, encrypted);
}

absl::StatusOr<std::string> Sender::Encrypt(const std::vector<std::string>& names,
                                            std::string_view plaintext,
                                            const EncryptOptions& options) const {
  std::string encrypted;
  StringSource source(plaintext);
  StringSink sink(encrypted);
  ABSL_RETURN_IF_ERROR(Encrypt(names, source, sink, options));
  return encrypted;
}

}  // namespace latte
