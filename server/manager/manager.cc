#include "server/manager/manager.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"
#include "server/log/log.h"
#include "server/store/entries.h"
#include "server/store/state.h"

namespace latte {
namespace {

// Which manager a store belongs to, written with its first realm file.
constexpr std::string_view kOwnerFact = "manager";

void LogEvent(const audit::Event& event) {
  const bool routine =
      (event.outcome == audit::kOk || event.outcome == kBegun) && event.recovery_reason.empty();
  Log(routine ? Level::kInfo : Level::kWarning, "request",
      {{"request_id", event.request_id},
       {"rpc", event.rpc},
       {"outcome", event.outcome},
       {"caller", event.caller},
       {"identity", event.identity},
       {"detail", event.detail},
       {"recovery_reason", event.recovery_reason}});
}

}  // namespace

std::string AuditKeyName(uint64_t generation) { return absl::StrCat("audit-key/", generation); }

absl::StatusOr<Realm> StoredRealm(store::Reader& reader) {
  ABSL_ASSIGN_OR_RETURN(const auto stored, store::CurrentRealm(reader));
  if (!stored) return absl::FailedPreconditionError("there is no realm yet; run `latte-pkg init`");
  return WithContext(Realm::Parse(stored->file), "the store's realm file");
}

absl::StatusOr<std::unique_ptr<Manager>> Manager::Open(Config config, store::IfAbsent if_absent,
                                                       Monitor& monitor) {
  ABSL_ASSIGN_OR_RETURN(Policy policy, Policy::Load(config.policy_file));
  ABSL_ASSIGN_OR_RETURN(auto store,
                        store::Store::Open(config.store, if_absent,
                                           std::bind_front(&Monitor::ObserveStore, &monitor)));
  std::unique_ptr<Manager> manager(new Manager(std::move(config), std::move(store), monitor));
  manager->policy_ = std::make_shared<Policy>(std::move(policy));
  ABSL_RETURN_IF_ERROR(manager->CheckStoreIsOurs(manager->store()));
  ABSL_RETURN_IF_ERROR(manager->Refresh());
  return manager;
}

Manager::Manager(Config config, std::unique_ptr<store::Store> store, Monitor& monitor)
    : config_(std::move(config)),
      monitor_(monitor),
      store_(std::move(store)),
      log_(*store_, config_.audit, std::bind_front(&Monitor::ObserveAudit, &monitor)),
      vault_(*store_, config_.custody,
             {.unsealed = [this] { return OnUnsealed(); }, .sealed = [this] { OnSealed(); }}) {}

absl::Status Manager::CheckStoreIsOurs(store::Reader& reader) const {
  ABSL_ASSIGN_OR_RETURN(const auto owner, store::Get(reader, store::Kind::kFact, kOwnerFact));
  if (!owner || *owner == department() + "/") return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the configuration is for ", DescribeManager(department()), ", but its store is that of ",
      DescribeManager(owner->substr(0, owner->size() - 1))));
}

std::shared_ptr<const Keyring> Manager::keyring() const {
  const std::lock_guard lock(mutex_);
  return keyring_;
}

std::shared_ptr<const Policy> Manager::policy() const {
  const std::lock_guard lock(mutex_);
  return policy_;
}

absl::Status Manager::ReloadPolicy() {
  ABSL_ASSIGN_OR_RETURN(Policy policy, Policy::Load(config_.policy_file));
  std::shared_ptr<const Policy> next = std::make_shared<Policy>(std::move(policy));
  const std::lock_guard lock(mutex_);
  policy_.swap(next);
  return absl::OkStatus();
}

absl::Status Manager::Refresh() {
  const std::lock_guard lock(load_mutex_);
  return Load(*keyring());
}

absl::Status Manager::OnUnsealed() {
  const std::lock_guard lock(load_mutex_);
  Keyring next = *keyring();
  next.sealed = false;
  return Load(std::move(next));
}

void Manager::OnSealed() {
  const std::lock_guard lock(load_mutex_);
  Keyring next = *keyring();
  next.sealed = true;
  next.issuers.clear();
  next.audit_key.reset();
  Publish(std::move(next));
  log_.SetKey(std::nullopt);
}

absl::Status Manager::Load(Keyring next) {
  ABSL_ASSIGN_OR_RETURN(const uint64_t serial, store::CurrentRealmSerial(*store_));
  if (serial > (next.realm ? next.realm->serial() : 0)) {
    ABSL_RETURN_IF_ERROR(CheckStoreIsOurs(*store_));
    ABSL_ASSIGN_OR_RETURN(next.realm, StoredRealm(*store_));
    Log(Level::kInfo, "loaded a realm file", {{"serial", absl::StrCat(next.realm->serial())}});
  }
  if (next.realm && !next.sealed) {
    ABSL_RETURN_IF_ERROR(LoadIssuers(next));
    ABSL_RETURN_IF_ERROR(LoadAuditKey(next));
  }
  ABSL_ASSIGN_OR_RETURN(const auto fact,
                        store::Get(*store_, store::Kind::kFact, kLastDelegationFact));
  if (int64_t nanoseconds = 0; fact && absl::SimpleAtoi(*fact, &nanoseconds)) {
    next.last_delegation = std::chrono::nanoseconds(nanoseconds);
  }
  Publish(std::move(next));
  return absl::OkStatus();
}

absl::Status Manager::LoadIssuers(Keyring& next) {
  ABSL_ASSIGN_OR_RETURN(const auto generations, custody::StoredGenerations(*store_));
  for (const uint64_t generation : generations) {
    if (next.issuers.contains(generation)) continue;
    ABSL_ASSIGN_OR_RETURN(const auto basis, vault_.Get(*store_, custody::BasisName(generation)));
    if (!basis) continue;
    const Identity identity = next.realm->ManagerIdentity(department(), generation);
    ABSL_ASSIGN_OR_RETURN(Issuer issuer,
                          WithContext(Issuer::Create(next.realm->public_key(), identity, *basis),
                                      absl::StrCat("the basis of generation ", generation)));
    next.issuers.emplace(generation, std::move(issuer));
    Log(Level::kInfo, "loaded a basis", {{"generation", absl::StrCat(generation)}});
  }
  return absl::OkStatus();
}

// Checkpoints are signed with whichever of our keys the realm file lists.
absl::Status Manager::LoadAuditKey(Keyring& next) {
  const Realm& realm = *next.realm;
  const ManagerEntry* self = realm.FindManager(department());
  const auto is_listed = [self](const Signer& signer) {
    return self != nullptr && std::ranges::equal(signer.public_key(), self->audit_key);
  };
  if (next.audit_key && is_listed(next.audit_key->signer)) return absl::OkStatus();
  for (const auto& [generation, issuer] : next.issuers) {
    ABSL_ASSIGN_OR_RETURN(const auto secret, vault_.Get(*store_, AuditKeyName(generation)));
    if (!secret) continue;
    ABSL_ASSIGN_OR_RETURN(Signer signer, Signer::Create(realm.signature_scheme(), *secret));
    if (!is_listed(signer)) continue;
    next.audit_key = audit::CheckpointKey{realm.fingerprint(), department(), std::move(signer)};
    log_.SetKey(next.audit_key);
    break;
  }
  return absl::OkStatus();
}

void Manager::Publish(Keyring next) {
  std::shared_ptr<const Keyring> keyring = std::make_shared<Keyring>(std::move(next));
  const std::lock_guard lock(mutex_);
  keyring_.swap(keyring);
}

absl::Status Manager::CheckReady(const Keyring& keyring) const {
  const auto not_ready = [this](std::string_view why) {
    return absl::UnavailableError(absl::StrCat(DescribeManager(department()), " ", why));
  };
  if (keyring.sealed) return not_ready("is sealed; its operator must run `latte-pkg unseal`");
  if (!keyring.realm) return not_ready("has no realm yet");
  const ManagerEntry* self = keyring.realm->FindManager(department());
  if (self == nullptr || !keyring.issuers.contains(self->generation)) {
    return not_ready("is waiting for its delegation from the root");
  }
  return absl::OkStatus();
}

absl::Status Manager::Record(const std::vector<audit::Event>& events) {
  absl::Status appended = log_.Append(events);
  for (const audit::Event& event : events) {
    if (appended.ok()) {
      LogEvent(event);
    } else {
      Log(Level::kError, "could not write an audit record",
          {{"request_id", event.request_id}, {"rpc", event.rpc}, {"error", appended.message()}});
    }
  }
  if (appended.ok()) return appended;
  return absl::UnavailableError(
      absl::StrCat(DescribeManager(department()), " ", appended.message()));
}

absl::Status Manager::AddRealm(store::Transaction& transaction, const Realm& realm) const {
  if (realm.FindManager(department()) == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("the realm file does not list ", DescribeManager(department()),
                     "; the root's operator adds it with `latte-pkg department set`"));
  }
  ABSL_RETURN_IF_ERROR(CheckStoreIsOurs(transaction));
  ABSL_ASSIGN_OR_RETURN(const uint64_t held_serial, store::CurrentRealmSerial(transaction));
  if (held_serial == 0) {
    ABSL_RETURN_IF_ERROR(
        store::Put(transaction, store::Kind::kFact, kOwnerFact, department() + "/"));
  } else {
    ABSL_ASSIGN_OR_RETURN(const Realm held, StoredRealm(transaction));
    ABSL_RETURN_IF_ERROR(realm.CheckSucceeds(held));
    if (realm.serial() == held_serial) return absl::OkStatus();
  }
  return store::AddRealm(transaction, {realm.serial(), realm.pem()});
}

}  // namespace latte
