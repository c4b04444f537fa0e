#include "client/sdk/holdings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/sdk/extract.h"
#include "client/sdk/hidden_keys.h"
#include "client/sdk/partner_profiles.h"
#include "common/os/kept_files.h"
#include "core/format/text.h"

namespace latte {
namespace {

// However many stanzas a file has, it causes no more requests for keys of one realm than this.
constexpr int kMaxFetchesPerFile = 4;

// A bare address matches that user of any manager.
absl::StatusOr<Stanzas> OnlyFor(std::string_view typed, const Stanzas& stanzas) {
  const bool bare = typed.find('/') == std::string_view::npos;
  ABSL_ASSIGN_OR_RETURN(const Recipient wanted,
                        ParseRecipient(absl::StrCat(bare ? "/" : "", typed)));
  Stanzas chosen = stanzas;
  std::erase_if(chosen, [&](const LatteStanza& stanza) {
    if (stanza.id.is_hidden()) return !bare && stanza.id.recipient.department != wanted.department;
    return bare ? stanza.id.recipient.user != wanted.user : stanza.id.recipient != wanted;
  });
  if (chosen.empty()) return NotARecipient(Quoted(typed) + " is", stanzas);
  return chosen;
}

// One file's search for a key that a server will issue.
class ManagerKeys final : public KeySource {
 public:
  ManagerKeys(Profile& profile, Realm realm, const DecryptOptions& options, Deadline deadline)
      : profile_(profile), realm_(std::move(realm)), options_(options), deadline_(deadline) {}

  absl::StatusOr<DecryptionKey> KeyFor(const FileRecipients& recipients) override {
    stanzas_ = KeyAccess::Of(recipients);
    LearnOfNewDepartments();
    const auto is_named = [](const LatteStanza& stanza) { return !stanza.id.is_hidden(); };
    const auto rest = std::ranges::stable_partition(stanzas_, is_named);
    const Stanzas hidden(rest.begin(), rest.end());
    stanzas_.erase(rest.begin(), rest.end());
    if (!options_.name.empty() || !options_.recovery_reason.empty()) {
      TryEach([](const Recipient&) { return true; });
    } else if (!stanzas_.empty()) {
      ABSL_RETURN_IF_ERROR(TryCertificateNames());
      TryPermittedNames();
    }
    if (result_) return *result_;
    if (hidden.empty()) return failure_.ok() ? NotARecipient("you are", stanzas_) : failure_;
    absl::StatusOr<DecryptionKey> key =
        FetchHiddenKey(profile_, realm_, hidden, options_, deadline_);
    if (key.ok()) return key;
    return MoreTelling(failure_, key.status());
  }

 private:
  bool finished() const { return result_ || tried_.size() == kMaxFetchesPerFile; }

  // A manager that has had all its retries for one stanza is spared them for the next.
  bool IsWorthTrying(const KeyId& id) const {
    return !tried_.contains(id) && !unavailable_.contains(id.recipient.department);
  }

  void LearnOfNewDepartments() {
    const auto known = [&](const LatteStanza& stanza) {
      return realm_.FindManager(stanza.id.recipient.department) != nullptr;
    };
    if (std::ranges::all_of(stanzas_, known)) return;
    RefreshRealm(profile_, deadline_).IgnoreError();
    realm_ = profile_.realms->Find(realm_.fingerprint()).value_or(realm_);
  }

  absl::Status TryCertificateNames() {
    ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> addresses, profile_.MailAddresses());
    TryEach([&](const Recipient& name) { return std::ranges::count(addresses, name.user) > 0; });
    return absl::OkStatus();
  }

  // Asking first spares the audit log a refusal for each of the file's other recipients.
  void TryPermittedNames() {
    if (finished()) return;
    Managers managers;
    for (const LatteStanza& stanza : stanzas_) {
      const ManagerEntry* manager = realm_.FindManager(stanza.id.recipient.department);
      if (manager == nullptr || !IsWorthTrying(stanza.id)) continue;
      if (std::ranges::count(managers, manager) == 0) managers.push_back(manager);
    }
    const Callers callers = AskWhoAmI(profile_, managers, deadline_);
    std::set<std::string> names;
    for (const CallerInfo& caller : callers.answers) {
      names.insert(caller.names.begin(), caller.names.end());
    }
    TryEach([&](const Recipient& name) { return names.contains(name.ToString()); });
    failure_.Update(WithContext(callers.failure,
                                "the file is not for your address, and your aliases are unknown"));
  }

  void TryEach(absl::FunctionRef<bool(const Recipient&)> wanted) {
    for (const LatteStanza& stanza : stanzas_) {
      if (finished()) return;
      if (!wanted(stanza.id.recipient) || !IsWorthTrying(stanza.id)) continue;
      tried_.insert(stanza.id);
      const absl::StatusOr<Decryptor> key = Fetch(stanza);
      if (key.ok()) {
        result_ = KeyAccess::Key(stanza.id, *key);
      } else if (failure_.ok() || absl::IsPermissionDenied(failure_)) {
        // A failure that may pass says more than a refusal.
        failure_ = key.status();
      }
    }
  }

  absl::StatusOr<Decryptor> Fetch(const LatteStanza& stanza) {
    ABSL_RETURN_IF_ERROR(CheckStanza(realm_, stanza));
    const KeyId& id = stanza.id;
    const bool recovery = !options_.recovery_reason.empty();
    Descriptor lock;
    if (!recovery) {
      lock = profile_.keys.LockForFetching(id, profile_.options.timeout / 3);
      if (std::optional<Decryptor> cached = profile_.keys.Find(realm_, id)) return *cached;
    }
    const KeyQuery query = {
        id.realm, id.recipient, id.epoch, id.generation, options_.recovery_reason, id.counter};
    const absl::StatusOr<VerifiedKey> key = FetchKey(profile_, realm_, query, deadline_);
    if (IsRetriable(key.status())) {
      unavailable_.insert(id.recipient.department);
      // With no server to judge, the likelier obstacle is the one that the clock shows.
      ABSL_RETURN_IF_ERROR(realm_.epochs().CheckStarted(id.epoch, absl::Now()));
    }
    if (!key.ok()) return key.status();
    if (!recovery) KeepKey(profile_, *key);
    return key->decryptor;
  }

  Profile& profile_;
  Realm realm_;
  Stanzas stanzas_;
  const DecryptOptions& options_;
  const Deadline deadline_;
  std::set<KeyId> tried_;
  std::set<std::string> unavailable_;
  std::optional<DecryptionKey> result_;
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<std::vector<Holding>> FindHoldings(Profile& profile, const Stanzas& stanzas,
                                                  std::string_view name, size_t most) {
  std::map<Digest, Stanzas> by_realm;
  for (const LatteStanza& stanza : stanzas) by_realm[stanza.id.realm].push_back(stanza);
  const Digest current = profile.realm().fingerprint();
  std::vector<Holding> holdings;
  absl::Status failure;
  for (const auto& [fingerprint, its_stanzas] : by_realm) {
    const std::optional<Partner> partner = profile.partners->Holding(fingerprint);
    std::shared_ptr<Profile> holder = partner ? ProfileOf(profile, *partner) : Borrowed(profile);
    const absl::StatusOr<Realm> realm = holder->realms->Find(fingerprint);
    if (!realm.ok()) {
      if (absl::IsDataLoss(realm.status())) failure = realm.status();
      if (partner) failure.Update(holder->realms->Current().status());
      continue;
    }
    absl::StatusOr<Stanzas> wanted = name.empty() ? its_stanzas : OnlyFor(name, its_stanzas);
    failure.Update(wanted.status());
    if (!wanted.ok()) continue;
    holdings.insert(fingerprint == current ? holdings.begin() : holdings.end(),
                    {std::move(holder), *realm, *std::move(wanted)});
  }
  if (holdings.empty()) ABSL_RETURN_IF_ERROR(failure);
  std::ranges::stable_partition(holdings, std::not_fn(&Holding::is_partners));
  while (holdings.size() > most) holdings.pop_back();
  return holdings;
}

bool IsOutsiderAt(Profile& profile) {
  const ProfilePaths own_files = {profile.paths.directory};
  if (profile.paths.parent.empty() || NameIsTaken(own_files.ca()) ||
      NameIsTaken(own_files.certificate())) {
    return false;
  }
  const auto addresses = profile.MailAddresses().value_or(std::vector<std::string>());
  const absl::StatusOr<Realm> realm = profile.realms->Current();
  if (!realm.ok()) return true;
  const std::set<std::string> domains = DomainsOf(*realm);
  return !addresses.empty() && std::ranges::none_of(addresses, [&](const std::string& address) {
    return domains.contains(std::string(MailDomain(address)));
  });
}

absl::StatusOr<DecryptionKey> FindCached(const Holding& holding, const DecryptOptions& options) {
  // A recovery always asks, so that it is always on record.
  if (!options.recovery_reason.empty()) return absl::NotFoundError("a recovery uses no cache");
  absl::StatusOr<DecryptionKey> key = CachedKeys(holding.profile->keys, holding.realm)
                                          .KeyFor(KeyAccess::Recipients(holding.stanzas));
  if (!key.ok() || options.name.empty()) return key;
  // A hidden recipient's stanza does not say whether it is the one that was asked for.
  ABSL_RETURN_IF_ERROR(OnlyFor(options.name, {{KeyAccess::Of(*key).id, {}}}).status());
  return key;
}

absl::StatusOr<DecryptionKey> FetchFor(const Holding& holding, Profile& through,
                                       const DecryptOptions& options, Deadline deadline) {
  if (options.name.empty() && options.recovery_reason.empty() && IsOutsiderAt(*holding.profile)) {
    return NotARecipient("you are", holding.stanzas);
  }
  absl::StatusOr<DecryptionKey> key = ManagerKeys(through, holding.realm, options, deadline)
                                          .KeyFor(KeyAccess::Recipients(holding.stanzas));
  if (key.ok()) return key;
  return WithPartnersRemedies(through.paths, key.status());
}

}  // namespace latte
