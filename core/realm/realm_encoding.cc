#include "core/realm/realm_encoding.h"

#include <algorithm>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/realm/address.h"
#include "core/realm/pem.h"
#include "core/realm/text.h"
#include "proto/realm.pb.h"

namespace latte::internal {
namespace {

constexpr uint32_t kReaderVersion = 1;
constexpr size_t kMaxSanBytes = 2048;

template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

absl::Status Damaged(std::string_view cause) {
  return absl::DataLossError(
      absl::StrCat("the realm file is damaged: ", cause, "; get a fresh copy"));
}

absl::Status NeedsNewerRelease(std::string_view what) {
  return absl::FailedPreconditionError(
      absl::StrCat("the realm file uses ", what, ", which this release lacks; upgrade Latte"));
}

absl::Status CheckManager(const ManagerEntry& manager) {
  if (manager.is_root() != (manager.generation == 0)) {
    return Invalid("the generation must be 0 for the root and at least 1 for a department");
  }
  if (manager.addresses.size() > kMaxAddressesPerManager) {
    return Invalid("there are more than ", kMaxAddressesPerManager, " addresses");
  }
  for (const std::string& address : manager.addresses) {
    if (!IsHostAndPort(address))
      return Invalid("the address ", Quoted(address), " is not HOST:PORT");
  }
  if (manager.san.empty() && !manager.addresses.empty()) return Invalid("the SAN is missing");
  if (manager.san.size() > kMaxSanBytes || !std::ranges::all_of(manager.san, absl::ascii_isgraph)) {
    return Invalid("the SAN ", Quoted(manager.san), " is not a DNS name or URI");
  }
  for (const std::string& domain : manager.mail_domains) {
    if (!IsCanonicalName(domain) || domain.find_first_of("@*") != std::string::npos) {
      return Invalid(Quoted(domain), " is not a mail domain in lower-case ASCII");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckManagers(const std::vector<ManagerEntry>& managers, const ParameterSet& set) {
  if (managers.size() > kMaxKeyManagers) {
    return Invalid("there are more than ", kMaxKeyManagers, " key managers");
  }
  std::set<std::string_view> seen;
  for (const ManagerEntry& manager : managers) {
    if (!manager.is_root() && !IsCanonicalName(manager.department)) {
      return Invalid("the department name ", Quoted(manager.department), " is not canonical");
    }
    if (!manager.is_root() && !set.can_delegate()) {
      return Invalid(set.name, " cannot have departments; use ", DefaultParameterSet().name);
    }
    if (!seen.insert(manager.department).second) {
      return Invalid(manager.Describe(), " is listed twice");
    }
    ABSL_RETURN_IF_ERROR(WithContext(CheckManager(manager), manager.Describe()));
  }
  return seen.contains("") ? absl::OkStatus() : Invalid("the root is not listed");
}

absl::Status CheckContents(const RealmContents& contents) {
  if (!IsCanonicalName(contents.name)) {
    return Invalid("the realm's name ", Quoted(contents.name), " is not canonical");
  }
  ABSL_RETURN_IF_ERROR(Epochs::Create(contents.epoch_length).status());
  if (contents.serial == 0) return Invalid("the serial must be at least 1");
  return CheckManagers(contents.managers, contents.public_key.set());
}

void ToMessage(const ManagerEntry& manager, v1::RealmManager& message) {
  message.set_department(manager.department);
  message.set_generation(manager.generation);
  message.mutable_addresses()->Assign(manager.addresses.begin(), manager.addresses.end());
  message.set_san(manager.san);
  message.mutable_mail_domains()->Assign(manager.mail_domains.begin(), manager.mail_domains.end());
  message.set_audit_key(AsText(manager.audit_key));
}

ManagerEntry FromMessage(const v1::RealmManager& message) {
  return {.department = message.department(),
          .generation = message.generation(),
          .addresses = {message.addresses().begin(), message.addresses().end()},
          .san = message.san(),
          .mail_domains = {message.mail_domains().begin(), message.mail_domains().end()},
          .audit_key = {message.audit_key().begin(), message.audit_key().end()}};
}

absl::StatusOr<RealmContents> FromMessage(const v1::RealmBody& body) {
  const absl::StatusOr<const ParameterSet*> set = FindParameterSet(body.parameter_set());
  if (!set.ok()) return NeedsNewerRelease("the parameter set " + Quoted(body.parameter_set()));
  absl::StatusOr<PublicKey> public_key = PublicKey::Parse(**set, AsBytes(body.public_key()));
  if (!public_key.ok()) return Damaged(public_key.status().message());
  RealmContents contents = {
      .name = body.name(),
      .public_key = *std::move(public_key),
      .epoch_length = absl::Seconds(static_cast<int64_t>(body.epoch_seconds())),
      .serial = body.serial(),
      .issued_at = absl::FromUnixSeconds(body.issued_at()),
      .expires_at = absl::FromUnixSeconds(body.expires_at())};
  for (const v1::RealmManager& manager : body.managers()) {
    contents.managers.push_back(FromMessage(manager));
    if (contents.managers.size() > kMaxKeyManagers) break;
  }
  if (const absl::Status rules = CheckContents(contents); !rules.ok()) {
    return Damaged(rules.message());
  }
  return contents;
}

}  // namespace

absl::StatusOr<std::string> EncodeRealmBody(const RealmContents& contents,
                                            const SignatureScheme& scheme,
                                            ByteView verification_key) {
  ABSL_RETURN_IF_ERROR(CheckContents(contents));
  v1::RealmBody body;
  body.set_min_reader_version(kReaderVersion);
  body.set_name(contents.name);
  body.set_parameter_set(contents.public_key.set().name);
  body.set_public_key(AsText(contents.public_key.encoded()));
  body.set_epoch_seconds(absl::ToInt64Seconds(contents.epoch_length));
  body.set_signature_scheme(scheme.name);
  body.set_verification_key(AsText(verification_key));
  body.set_serial(contents.serial);
  body.set_issued_at(absl::ToUnixSeconds(contents.issued_at));
  body.set_expires_at(absl::ToUnixSeconds(contents.expires_at));
  for (const ManagerEntry& manager : contents.managers) ToMessage(manager, *body.add_managers());
  return body.SerializeAsString();
}

std::string EncodeRealmFile(std::string_view body, ByteView signature) {
  v1::SignedRealm file;
  file.set_body(body);
  file.set_signature(AsText(signature));
  return EncodePem(kRealmLabel, AsBytes(file.SerializeAsString()));
}

absl::StatusOr<DecodedRealm> DecodeRealmFile(std::string_view pem) {
  if (pem.size() > kMaxRealmFileBytes) {
    return Invalid("the realm file is over the limit of ", kMaxRealmFileBytes, " bytes");
  }
  ABSL_ASSIGN_OR_RETURN(const SecretBytes stored, DecodePem(kRealmLabel, pem));
  v1::SignedRealm file;
  v1::RealmBody body;
  if (!file.ParseFromString(AsText(stored)) || !body.ParseFromString(file.body()) ||
      body.min_reader_version() == 0) {
    return Damaged("it does not parse");
  }
  if (body.min_reader_version() > kReaderVersion) {
    return NeedsNewerRelease(absl::StrCat("format version ", body.min_reader_version()));
  }
  const absl::StatusOr<const SignatureScheme*> scheme =
      FindSignatureScheme(body.signature_scheme());
  if (!scheme.ok()) return NeedsNewerRelease("the signature " + Quoted(body.signature_scheme()));
  const ByteView key = AsBytes(body.verification_key());
  const ByteView signature = AsBytes(file.signature());
  const absl::Status verified =
      VerifySignature(**scheme, key, kRealmSignatureLabel, AsBytes(file.body()), signature);
  if (!verified.ok()) return Damaged(verified.message());
  ABSL_ASSIGN_OR_RETURN(RealmContents contents, FromMessage(body));
  return DecodedRealm{.contents = std::move(contents),
                      .scheme = *scheme,
                      .verification_key = {key.begin(), key.end()},
                      .body = file.body(),
                      .pem = EncodeRealmFile(file.body(), signature)};
}

}  // namespace latte::internal
