#include "client/sdk/unwrap.h"

#include <algorithm>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/sdk/extract.h"
#include "client/sdk/latte_stanza.h"
#include "client/sdk/survey.h"
#include "core/realm/text.h"

namespace latte {
namespace {

using Stanzas = std::vector<LatteStanza>;

constexpr size_t kMaxNamesShown = 5;

absl::Status NotForLatte(std::span<const age::Stanza> stanzas) {
  for (const age::Stanza& stanza : stanzas) {
    if (!stanza.type().starts_with("latte/")) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        "the file has stanzas of type ", Quoted(stanza.type()), "; upgrade Latte to open it"));
  }
  return absl::PermissionDeniedError(
      "you are not a recipient: this age file has no Latte stanza; try opening it with age");
}

absl::Status NotARecipient(std::string_view who, const Stanzas& stanzas) {
  std::string message = absl::StrCat(who, " not a recipient of this file, which is for ");
  for (size_t i = 0; i < std::min(stanzas.size(), kMaxNamesShown); ++i) {
    absl::StrAppend(&message, i == 0 ? "" : ", ", stanzas[i].id.recipient.ToString());
  }
  if (stanzas.size() > kMaxNamesShown) {
    absl::StrAppend(&message, " and ", stanzas.size() - kMaxNamesShown, " more");
  }
  return absl::PermissionDeniedError(message);
}

// The profile's current realm if the file has a stanza for it, or else one that it remembers.
absl::StatusOr<Realm> ChooseRealm(Profile& profile, const Stanzas& stanzas) {
  Realm current = profile.realm();
  std::set<Digest> fingerprints;
  for (const LatteStanza& stanza : stanzas) fingerprints.insert(stanza.id.realm);
  if (fingerprints.contains(current.fingerprint())) return current;
  for (const Digest& fingerprint : fingerprints) {
    if (absl::StatusOr<Realm> realm = profile.realms.Find(fingerprint); realm.ok()) return realm;
  }
  return absl::PermissionDeniedError(absl::StrCat(
      "wrong realm: the file is for the realm with the fingerprint ",
      FormatFingerprint(stanzas.front().id.realm), ", but this profile is in ", current.name(),
      " (", FormatFingerprint(current.fingerprint()), "); point LATTE_HOME at the other profile"));
}

// A bare address matches that user of any manager.
absl::StatusOr<Stanzas> OnlyFor(std::string_view typed, const Stanzas& stanzas) {
  const bool bare = typed.find('/') == std::string_view::npos;
  ABSL_ASSIGN_OR_RETURN(const Recipient wanted,
                        ParseRecipient(absl::StrCat(bare ? "/" : "", typed)));
  Stanzas chosen = stanzas;
  std::erase_if(chosen, [&](const LatteStanza& stanza) {
    return bare ? stanza.id.recipient.user != wanted.user : stanza.id.recipient != wanted;
  });
  if (chosen.empty()) return NotARecipient(Quoted(typed) + " is", stanzas);
  return chosen;
}

// One file's search for a key that a server will issue.
class KeySearch {
 public:
  KeySearch(Profile& profile, Realm realm, Stanzas stanzas, const DecryptOptions& options)
      : profile_(profile),
        realm_(std::move(realm)),
        stanzas_(std::move(stanzas)),
        options_(options),
        deadline_(profile.NewDeadline()) {}

  absl::StatusOr<age::FileKey> Run() {
    LearnOfNewDepartments();
    if (!options_.name.empty() || !options_.recovery_reason.empty()) {
      TryEach([](const Recipient&) { return true; });
    } else {
      ABSL_RETURN_IF_ERROR(TryCertificateNames());
      TryPermittedNames();
    }
    if (result_) return *result_;
    return failure_.ok() ? NotARecipient("you are", stanzas_) : failure_;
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
    realm_ = profile_.realms.Find(realm_.fingerprint()).value_or(realm_);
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
        result_ = UnwrapFileKey(stanza, *key);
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
    const KeyQuery query = {id.realm, id.recipient, id.epoch, id.generation,
                            options_.recovery_reason};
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
  const Stanzas stanzas_;
  const DecryptOptions& options_;
  const Deadline deadline_;
  std::set<KeyId> tried_;
  std::set<std::string> unavailable_;
  std::optional<absl::StatusOr<age::FileKey>> result_;
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<age::FileKey> FindFileKey(Profile& profile, std::span<const age::Stanza> stanzas,
                                         const DecryptOptions& options) {
  ABSL_ASSIGN_OR_RETURN(Stanzas ours, ParseStanzas(stanzas));
  if (ours.empty()) return NotForLatte(stanzas);
  ABSL_ASSIGN_OR_RETURN(Realm realm, ChooseRealm(profile, ours));
  std::erase_if(ours,
                [&](const LatteStanza& each) { return each.id.realm != realm.fingerprint(); });
  if (!options.name.empty()) {
    ABSL_ASSIGN_OR_RETURN(ours, OnlyFor(options.name, ours));
  }
  // A recovery always asks, so that it is always on record.
  if (options.recovery_reason.empty()) {
    for (const LatteStanza& stanza : ours) {
      if (const auto key = profile.keys.Find(realm, stanza.id)) return UnwrapFileKey(stanza, *key);
    }
  }
  return KeySearch(profile, std::move(realm), std::move(ours), options).Run();
}

}  // namespace latte
