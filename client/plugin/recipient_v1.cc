// Wraps file keys to recipients, and to the holders of identities.
#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/plugin/encoding.h"
#include "client/plugin/profiles.h"
#include "client/plugin/state_machines.h"
#include "client/sdk/latte_stanza.h"
#include "client/sdk/survey.h"

namespace latte::plugin {
namespace {

struct Target {
  Realm realm;
  KeyId id;
};

absl::StatusOr<Target> TargetOfRecipient(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(const AgeRecipient recipient, DecodeRecipient(text));
  ABSL_ASSIGN_OR_RETURN(ProfilePaths paths, DefaultProfile());
  const absl::StatusOr<Realm> realm = RealmStore(std::move(paths)).Find(recipient.realm);
  if (!realm.ok()) {
    return absl::NotFoundError(absl::StrCat(
        realm.status().message(), "; set LATTE_HOME, or run `latte recipient --realm FILE NAME`"));
  }
  ABSL_ASSIGN_OR_RETURN(KeyId id, ChooseKey(*realm, recipient.name));
  return Target{*realm, std::move(id)};
}

absl::StatusOr<Target> TargetOfIdentity(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(const auto profile, OpenIdentity(text));
  const Realm realm = profile->realm();
  ABSL_ASSIGN_OR_RETURN(const Recipient name, OwnName(*profile, realm, profile->NewDeadline()));
  ABSL_ASSIGN_OR_RETURN(KeyId id, ChooseKey(realm, name.ToString()));
  return Target{realm, std::move(id)};
}

class Wrapper {
 public:
  explicit Wrapper(Conversation& age) : age_(age) {}

  absl::Status Run() {
    ABSL_ASSIGN_OR_RETURN(const std::vector<age::Stanza> commands, age_.Listen());
    for (const age::Stanza& command : commands) ABSL_RETURN_IF_ERROR(Take(command));
    // After any error, no stanza may be sent.
    if (!failed_) ABSL_RETURN_IF_ERROR(SendStanzas());
    return age_.Done();
  }

 private:
  // Commands that it does not know are ignored, as the protocol demands.
  absl::Status Take(const age::Stanza& command) {
    const std::string_view argument = command.arguments.back();
    if (command.type() == "add-recipient") {
      return Add(TargetOfRecipient(argument), {"recipient", absl::StrCat(recipients_++)});
    }
    if (command.type() == "add-identity") {
      return Add(TargetOfIdentity(argument), {"identity", absl::StrCat(identities_++)});
    }
    if (command.type() == "wrap-file-key") return AddFileKey(command.body);
    if (command.type() == "extension-labels") wants_labels_ = true;
    return absl::OkStatus();
  }

  absl::Status Add(absl::StatusOr<Target> target, std::vector<std::string> subject) {
    if (!target.ok()) return Fail(std::move(subject), target.status());
    targets_.push_back(*std::move(target));
    return absl::OkStatus();
  }

  absl::Status AddFileKey(ByteView key) {
    if (key.size() != sizeof(age::FileKey)) {
      return Fail({"internal"}, absl::InvalidArgumentError("a file key must have 16 bytes"));
    }
    std::ranges::copy(key, file_keys_.emplace_back().begin());
    return absl::OkStatus();
  }

  absl::Status Fail(std::vector<std::string> subject, const absl::Status& error) {
    failed_ = true;
    return age_.SendError(std::move(subject), error);
  }

  absl::Status SendStanzas() {
    if (wants_labels_) ABSL_RETURN_IF_ERROR(age_.Send({{"labels", "postquantum"}}));
    for (size_t file = 0; file < file_keys_.size(); ++file) {
      for (const auto& [realm, id] : targets_) {
        ABSL_ASSIGN_OR_RETURN(age::Stanza stanza, WrapFileKey(realm, id, file_keys_[file]));
        stanza.arguments.insert(stanza.arguments.begin(), {"recipient-stanza", absl::StrCat(file)});
        ABSL_RETURN_IF_ERROR(age_.Send(stanza));
      }
    }
    return absl::OkStatus();
  }

  Conversation& age_;
  std::vector<Target> targets_;
  std::vector<age::FileKey> file_keys_;
  size_t recipients_ = 0;
  size_t identities_ = 0;
  bool wants_labels_ = false;
  bool failed_ = false;
};

}  // namespace

absl::Status RunRecipientV1(Conversation& age) { return Wrapper(age).Run(); }

}  // namespace latte::plugin
