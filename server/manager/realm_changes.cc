#include "server/manager/realm_changes.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/realm/resolve.h"
#include "core/realm/signing.h"
#include "core/realm/text.h"
#include "server/store/state.h"

namespace latte {
namespace {

// From the clock, so that a root restored from a backup does not use a serial again. Generations
// inherit this, each being the serial of the file that introduced it.
uint64_t SerialAfter(uint64_t previous) {
  return std::max<uint64_t>(previous + 1, absl::ToUnixMillis(absl::Now()));
}

// 0 keeps the expiry that is there.
absl::Status SetLifetime(RealmContents& contents, uint32_t days) {
  if (days > kMaxValidDays) {
    return absl::InvalidArgumentError(
        absl::StrCat("a realm file is valid for at most ", kMaxValidDays, " days"));
  }
  if (days > 0) contents.expires_at = contents.issued_at + days * absl::Hours(24);
  return absl::OkStatus();
}

absl::Status Apply(const v1::ManagerSettings& settings, ManagerEntry& entry) {
  if (!settings.addresses().empty()) {
    entry.addresses.assign(settings.addresses().begin(), settings.addresses().end());
  }
  if (!settings.san().empty()) entry.san = settings.san();
  if (!settings.mail_domains().empty()) entry.mail_domains.clear();
  for (const std::string& domain : settings.mail_domains()) {
    ABSL_ASSIGN_OR_RETURN(entry.mail_domains.emplace_back(),
                          WithContext(CanonicalName(domain), "mail domain"));
  }
  return absl::OkStatus();
}

absl::Status SetEntry(RealmContents& contents, const std::string& department,
                      const v1::ManagerSettings& settings) {
  const auto& managers = contents.managers;
  if (std::ranges::find(managers, department, &ManagerEntry::department) == managers.end()) {
    if (settings.addresses().empty() || settings.san().empty() || settings.mail_domains().empty()) {
      return absl::InvalidArgumentError("a new department needs an address, a SAN and a domain");
    }
    contents.managers.push_back({.department = department, .generation = contents.serial});
  }
  for (const ManagerEntry& other : managers) {
    // DNS names and mail addresses match in any case.
    const bool same_san = !other.san.empty() && absl::EqualsIgnoreCase(other.san, settings.san());
    if (other.department == department || !same_san) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(other.Describe(), " has that SAN, and each could pose as the other"));
  }
  return Apply(settings, EntryOf(contents, department));
}

absl::Status CheckStrength(std::string_view name, int bits, bool allow_weak) {
  if (bits >= kMinimumSecurityBits || allow_weak) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(name, " has only about ", bits, " bits of security; it needs --allow-weak"));
}

std::string_view Or(const std::string& given, std::string_view fallback) {
  return given.empty() ? fallback : given;
}

void Report(const Realm& realm, v1::RealmUpdate& response, audit::Event& event) {
  response.set_realm_file(realm.pem());
  event.detail =
      absl::StrCat("serial ", realm.serial(), " of realm ", FormatFingerprint(realm.fingerprint()));
}

absl::Status Change(Manager& root, absl::FunctionRef<absl::Status(RealmContents&)> edit,
                    v1::RealmUpdate& response, audit::Event& event) {
  ABSL_RETURN_IF_ERROR(root.store().Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Realm realm, PublishRealm(root, transaction, edit));
    Report(realm, response, event);
    return absl::OkStatus();
  }));
  return root.Refresh();
}

}  // namespace

absl::Status RequireRoot(const Manager& manager) {
  if (manager.config().is_root()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("only the root can do that, and this is department ", manager.department()));
}

absl::Status RequireNoRealm(store::Reader& reader) {
  ABSL_ASSIGN_OR_RETURN(const uint64_t serial, store::CurrentRealmSerial(reader));
  if (serial == 0) return absl::OkStatus();
  return absl::AlreadyExistsError("this store already holds a realm, which is never overwritten");
}

absl::StatusOr<ManagerEntry> StoredDepartment(const Manager& root, store::Reader& reader,
                                              std::string_view typed) {
  ABSL_RETURN_IF_ERROR(RequireRoot(root));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, StoredRealm(reader));
  return FindDepartment(realm, typed);
}

ManagerEntry& EntryOf(RealmContents& contents, std::string_view department) {
  return *std::ranges::find(contents.managers, department, &ManagerEntry::department);
}

absl::StatusOr<NewRealm> GenerateRealm(const v1::KeyGenRequest& request, Monitor& monitor) {
  ABSL_ASSIGN_OR_RETURN(std::string name,
                        WithContext(CanonicalName(request.realm_name()), "the realm's name"));
  ABSL_ASSIGN_OR_RETURN(const ParameterSet* set,
                        FindParameterSet(Or(request.parameter_set(), DefaultParameterSet().name)));
  ABSL_ASSIGN_OR_RETURN(
      const SignatureScheme* scheme,
      FindSignatureScheme(Or(request.signature_scheme(), kDefaultSignatureScheme)));
  ABSL_RETURN_IF_ERROR(CheckStrength(set->name, set->security_bits, request.allow_weak()));
  ABSL_RETURN_IF_ERROR(CheckStrength(scheme->name, scheme->security_bits, request.allow_weak()));

  const auto start = std::chrono::steady_clock::now();
  MasterKeys keys = latte::KeyGen(*set);
  monitor.ObserveKeyGen(std::chrono::steady_clock::now() - start);
  SecretBytes signing_key = Signer::GenerateKey(*scheme);
  SecretBytes audit_key = Signer::GenerateKey(*scheme);
  ABSL_ASSIGN_OR_RETURN(const Signer signer, Signer::Create(*scheme, signing_key));
  ABSL_ASSIGN_OR_RETURN(const Signer auditor, Signer::Create(*scheme, audit_key));

  const absl::Time now = absl::Now();
  RealmContents contents = {
      .name = std::move(name),
      .public_key = keys.public_key,
      .managers = {{.audit_key = {auditor.public_key().begin(), auditor.public_key().end()}}},
      .serial = SerialAfter(0),
      .issued_at = now,
      .expires_at = now + kDefaultRealmLifetime};
  if (request.epoch_seconds() != 0) contents.epoch_length = absl::Seconds(request.epoch_seconds());
  ABSL_RETURN_IF_ERROR(SetLifetime(contents, request.valid_days()));
  ABSL_RETURN_IF_ERROR(Apply(request.root(), contents.managers.front()));
  ABSL_ASSIGN_OR_RETURN(Realm realm, SignRealm(contents, signer));
  return NewRealm{std::move(realm), std::move(keys.basis), std::move(signing_key),
                  std::move(audit_key)};
}

absl::Status StoreNewRealm(Manager& root, const NewRealm& fresh) {
  const custody::Vault& vault = root.vault();
  ABSL_RETURN_IF_ERROR(root.store().Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_RETURN_IF_ERROR(RequireNoRealm(transaction));
    ABSL_RETURN_IF_ERROR(vault.Add(transaction, custody::BasisName(0), fresh.basis));
    ABSL_RETURN_IF_ERROR(vault.Add(transaction, custody::kRealmSigningKey, fresh.signing_key));
    ABSL_RETURN_IF_ERROR(vault.Add(transaction, AuditKeyName(0), fresh.audit_key));
    return root.AddRealm(transaction, fresh.realm);
  }));
  return root.Refresh();
}

absl::StatusOr<Realm> PublishRealm(Manager& root, store::Transaction& transaction,
                                   absl::FunctionRef<absl::Status(RealmContents&)> edit) {
  ABSL_RETURN_IF_ERROR(RequireRoot(root));
  ABSL_ASSIGN_OR_RETURN(const Realm current, StoredRealm(transaction));
  ABSL_ASSIGN_OR_RETURN(const auto key, root.vault().Get(transaction, custody::kRealmSigningKey));
  if (!key) return absl::DataLossError("the store has lost the realm's signing key");
  ABSL_ASSIGN_OR_RETURN(const Signer signer, Signer::Create(current.signature_scheme(), *key));

  RealmContents next = current.contents();
  const absl::Duration lifetime = next.expires_at - next.issued_at;
  next.serial = SerialAfter(current.serial());
  next.issued_at = absl::Now();
  next.expires_at = next.issued_at + lifetime;
  ABSL_RETURN_IF_ERROR(edit(next));
  ABSL_ASSIGN_OR_RETURN(Realm realm, SignRealm(next, signer));
  ABSL_RETURN_IF_ERROR(root.AddRealm(transaction, realm));
  return realm;
}

absl::Status InstallRealm(Manager& manager, const Realm& realm) {
  ABSL_RETURN_IF_ERROR(manager.store().Write([&](store::Transaction& transaction) -> absl::Status {
    // A root's first realm file comes only with its keys.
    if (manager.config().is_root()) ABSL_RETURN_IF_ERROR(StoredRealm(transaction).status());
    return manager.AddRealm(transaction, realm);
  }));
  return manager.Refresh();
}

absl::Status OfferRealm(Manager& manager, const Realm& realm, std::string_view source) {
  const auto is_known = [&] {
    const std::optional<Realm> held = manager.keyring()->realm;
    return held && held->fingerprint() == realm.fingerprint() && held->serial() >= realm.serial();
  };
  if (is_known()) return absl::OkStatus();
  if (const absl::Status installed = InstallRealm(manager, realm); !installed.ok()) {
    // Another replica may have stored a later one.
    return manager.Refresh().ok() && is_known() ? absl::OkStatus() : WithContext(installed, source);
  }
  audit::Event event =
      audit::LocalEvent("InstallRealm", absl::StrCat("serial ", realm.serial(), " from ", source));
  return manager.Record({std::move(event)});
}

absl::Status OfferConfiguredRealm(Manager& manager) {
  const Config& config = manager.config();
  if (config.realm_file.empty()) {
    if (config.is_root() || manager.keyring()->realm) return absl::OkStatus();
    return absl::InvalidArgumentError("a new department needs `realm_file` in its configuration");
  }
  ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Load(config.realm_file));
  return OfferRealm(manager, realm, config.realm_file);
}

namespace admin {

absl::Status KeyGen(Manager& root, const v1::KeyGenRequest& request, v1::RealmUpdate& response,
                    audit::Event& event) {
  ABSL_RETURN_IF_ERROR(RequireRoot(root));
  ABSL_RETURN_IF_ERROR(RequireNoRealm(root.store()));
  ABSL_ASSIGN_OR_RETURN(const NewRealm fresh, GenerateRealm(request, root.monitor()));
  Report(fresh.realm, response, event);
  return StoreNewRealm(root, fresh);
}

absl::Status SetManager(Manager& root, const v1::SetManagerRequest& request,
                        v1::RealmUpdate& response, audit::Event& event) {
  if (!request.manager().empty()) {
    ABSL_ASSIGN_OR_RETURN(event.identity,
                          WithContext(CanonicalName(request.manager()), "department"));
  }
  const auto edit = [&](RealmContents& contents) {
    return SetEntry(contents, event.identity, request.settings());
  };
  return Change(root, edit, response, event);
}

absl::Status RenewRealm(Manager& root, const v1::RenewRealmRequest& request,
                        v1::RealmUpdate& response, audit::Event& event) {
  const auto edit = [&](RealmContents& next) { return SetLifetime(next, request.valid_days()); };
  return Change(root, edit, response, event);
}

absl::Status InstallRealm(Manager& manager, const v1::InstallRealmRequest& request,
                          v1::RealmUpdate& response, audit::Event& event) {
  ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Parse(request.realm_file()));
  Report(realm, response, event);
  return latte::InstallRealm(manager, realm);
}

}  // namespace admin
}  // namespace latte
