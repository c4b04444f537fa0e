#include "core/realm/realm.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/realm/files.h"
#include "core/realm/realm_encoding.h"
#include "core/realm/text.h"

namespace latte {
namespace {

Digest FingerprintOf(const internal::DecodedRealm& file) {
  return LabelledHash("latte/v1/realm-fingerprint")
      .Add(file.contents.name)
      .Add(file.contents.public_key.set().name)
      .Add(file.contents.public_key.encoded())
      .AddNumber(absl::ToInt64Seconds(file.contents.epoch_length))
      .Add(file.scheme->name)
      .Add(file.verification_key)
      .Finish();
}

}  // namespace

bool ManagerEntry::Serves(std::string_view user) const {
  return std::ranges::find(mail_domains, MailDomain(user)) != mail_domains.end();
}

struct Realm::State {
  Digest fingerprint;
  Epochs epochs;
  internal::DecodedRealm file;
};

absl::StatusOr<Realm> Realm::Parse(std::string_view pem) {
  ABSL_ASSIGN_OR_RETURN(internal::DecodedRealm file, internal::DecodeRealmFile(pem));
  ABSL_ASSIGN_OR_RETURN(const Epochs epochs, Epochs::Create(file.contents.epoch_length));
  return Realm(std::make_shared<State>(State{FingerprintOf(file), epochs, std::move(file)}));
}

absl::StatusOr<Realm> Realm::Load(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const std::string pem, ReadFile(path, kMaxRealmFileBytes));
  return WithContext(Parse(pem), Printable(path));
}

const std::string& Realm::pem() const { return state_->file.pem; }
const RealmContents& Realm::contents() const { return state_->file.contents; }
const Digest& Realm::fingerprint() const { return state_->fingerprint; }
const Epochs& Realm::epochs() const { return state_->epochs; }
const SignatureScheme& Realm::signature_scheme() const { return *state_->file.scheme; }
ByteView Realm::verification_key() const { return state_->file.verification_key; }

const ManagerEntry* Realm::FindManager(std::string_view department) const {
  const auto found = std::ranges::find(managers(), department, &ManagerEntry::department);
  return found == managers().end() ? nullptr : &*found;
}

Identity Realm::ManagerIdentity(std::string_view department, uint64_t generation) const {
  Identity root = {fingerprint(), {}};
  if (department.empty()) return root;
  return root.Child({IdentityPart::Role::kDepartment, std::string(department), generation});
}

Identity Realm::UserIdentity(const Recipient& recipient, uint64_t generation,
                             uint64_t epoch) const {
  return ManagerIdentity(recipient.department, generation)
      .Child({IdentityPart::Role::kUser, recipient.user, epoch});
}

absl::Status Realm::CheckNotExpired(absl::Time now) const {
  if (now < contents().expires_at) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the realm file of ", name(), " expired at ", FormatUtc(contents().expires_at),
                   "; run `latte realm update`, or ask the realm's operator for the current file"));
}

absl::Status Realm::CheckSucceeds(const Realm& held) const {
  if (fingerprint() != held.fingerprint()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "this is the file of another realm: its fingerprint is ", FormatFingerprint(fingerprint()),
        ", not ", FormatFingerprint(held.fingerprint())));
  }
  if (state_->file.body == held.state_->file.body) return absl::OkStatus();
  if (serial() <= held.serial()) {
    return absl::InvalidArgumentError(
        absl::StrCat("refusing a rollback: this realm file has serial ", serial(),
                     ", and only one above ", held.serial(), " can replace the one in use"));
  }
  for (const ManagerEntry& before : held.managers()) {
    const ManagerEntry* after = FindManager(before.department);
    if (after != nullptr && after->generation < before.generation) {
      return absl::InvalidArgumentError(
          absl::StrCat("refusing a rollback: this realm file takes ", before.Describe(),
                       " from generation ", before.generation, " back to ", after->generation));
    }
  }
  return absl::OkStatus();
}

std::string FormatFingerprint(const Digest& fingerprint) {
  return absl::BytesToHexString(AsText(fingerprint));
}

absl::StatusOr<Digest> ParseFingerprint(std::string_view typed) {
  std::string digits(typed);
  std::erase_if(digits, [](char c) { return c == ':' || absl::ascii_isspace(c); });
  std::string bytes;
  Digest fingerprint;
  if (!absl::HexStringToBytes(digits, &bytes) || bytes.size() != fingerprint.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(typed), " is not a fingerprint, which has 64 hexadecimal digits"));
  }
  std::ranges::copy(bytes, fingerprint.begin());
  return fingerprint;
}

}  // namespace latte
