#include "server/manager/issuance.h"

#include <algorithm>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/realm/api_limits.h"
#include "server/store/state.h"

namespace latte {
namespace {

constexpr int kMaxNamesShown = 1000;

// Comes first, so that even the earliest refusal records what was asked for.
void NoteRequest(const Manager& manager, const v1::ExtractRequest& request, audit::Event& event) {
  const absl::StatusOr<Recipient> recipient = OwnRecipient(manager, request.name());
  event.identity = recipient.ok() ? recipient->ToString() : request.name();
  event.recovery_reason = request.recovery_reason();
  if (request.has_epoch()) event.epoch = request.epoch();
}

absl::StatusOr<KeyClaim> ReadClaim(const Manager& manager, const Realm& realm,
                                   const v1::ExtractRequest& request) {
  const std::string& fingerprint = request.realm_fingerprint();
  if (!fingerprint.empty() && fingerprint != AsText(realm.fingerprint())) {
    return absl::InvalidArgumentError(
        absl::StrCat("this server belongs to another realm: ", realm.name(),
                     ", with the fingerprint ", FormatFingerprint(realm.fingerprint())));
  }
  const std::string& reason = request.recovery_reason();
  if (reason.size() > kMaxReasonBytes ||
      (!reason.empty() && absl::StripAsciiWhitespace(reason).empty())) {
    return absl::InvalidArgumentError(
        absl::StrCat("a recovery reason is some words, of at most ", kMaxReasonBytes, " bytes"));
  }
  ABSL_ASSIGN_OR_RETURN(Recipient recipient, OwnRecipient(manager, request.name()));
  ABSL_ASSIGN_OR_RETURN(const uint64_t current, realm.epochs().At(absl::Now()));
  const uint64_t epoch = request.has_epoch() ? request.epoch() : current;
  ABSL_RETURN_IF_ERROR(realm.epochs().CheckRange(epoch));
  return KeyClaim{std::move(recipient), epoch, !reason.empty()};
}

uint64_t CurrentGeneration(const Manager& manager, const Keyring& keyring) {
  return keyring.realm->FindManager(manager.department())->generation;
}

absl::StatusOr<Issuer> FindIssuer(Manager& manager, std::shared_ptr<const Keyring> keyring,
                                  uint64_t generation) {
  if (!keyring->issuers.contains(generation)) {
    // Another replica may have just received it.
    manager.Refresh().IgnoreError();
    keyring = manager.keyring();
  }
  if (const auto found = keyring->issuers.find(generation); found != keyring->issuers.end()) {
    return found->second;
  }
  ABSL_RETURN_IF_ERROR(manager.CheckReady(*keyring));
  const std::string missing =
      absl::StrCat("department ", manager.department(), " has no basis of generation ", generation);
  const bool yet_to_come = generation > CurrentGeneration(manager, *keyring);
  return yet_to_come ? absl::UnavailableError(missing + " yet") : absl::NotFoundError(missing);
}

}  // namespace

absl::StatusOr<Recipient> OwnRecipient(const Manager& manager, std::string_view typed) {
  if (typed.find('/') == typed.npos) {
    ABSL_ASSIGN_OR_RETURN(std::string user, CanonicalName(typed));
    return Recipient{manager.department(), std::move(user)};
  }
  ABSL_ASSIGN_OR_RETURN(Recipient recipient, ParseRecipient(typed));
  if (recipient.department == manager.department()) return recipient;
  return absl::InvalidArgumentError(absl::StrCat(recipient.ToString(),
                                                 " is another manager's user; this is ",
                                                 DescribeManager(manager.department())));
}

absl::StatusOr<Permit> Authorize(Manager& manager, const Policy& policy, const Realm& realm,
                                 std::span<const std::string> sans, const KeyClaim& claim) {
  ABSL_ASSIGN_OR_RETURN(Permit permit, policy.Decide(sans, claim, realm, absl::Now()));
  if (claim.recovery) return permit;
  const std::string name = claim.recipient.ToString();
  ABSL_ASSIGN_OR_RETURN(const auto revocation,
                        FromStore(store::FindRevocation(manager.store(), name)));
  if (!revocation || !revocation->Closes(claim.epoch)) return permit;
  if (!revocation->open_from_epoch) return absl::PermissionDeniedError(name + " is revoked");
  return absl::PermissionDeniedError(absl::StrCat(name, " was revoked, and its epochs before ",
                                                  *revocation->open_from_epoch, " stay closed"));
}

absl::Status IssueKey(Manager& manager, RateLimiter& rate_limiter, const Peer& peer,
                      const v1::ExtractRequest& request, v1::ExtractResponse& response,
                      audit::Event& event) {
  NoteRequest(manager, request, event);
  ABSL_ASSIGN_OR_RETURN(const Caller caller, Admit(manager, peer));
  const std::shared_ptr<const Keyring> keyring = manager.keyring();
  // Earlier generations are served even while the current one is awaited.
  if (keyring->issuers.empty()) return manager.CheckReady(*keyring);

  ABSL_ASSIGN_OR_RETURN(const KeyClaim claim, ReadClaim(manager, *keyring->realm, request));
  const uint64_t generation = request.has_generation() && !manager.config().is_root()
                                  ? request.generation()
                                  : CurrentGeneration(manager, *keyring);
  event.epoch = claim.epoch;
  event.generation = generation;
  ABSL_ASSIGN_OR_RETURN(const Permit permit,
                        Authorize(manager, *manager.policy(), *keyring->realm, caller.sans, claim));
  event.caller = permit.san;
  if (permit.keys_per_minute) {
    ABSL_RETURN_IF_ERROR(
        rate_limiter.Take(permit.san, *permit.keys_per_minute, RateLimiter::Clock::now()));
  }

  ABSL_ASSIGN_OR_RETURN(const Issuer issuer, FindIssuer(manager, keyring, generation));
  ABSL_ASSIGN_OR_RETURN(const SecretBytes key, issuer.Extract(claim.recipient.user, claim.epoch));
  response.set_name(event.identity);
  response.set_epoch(claim.epoch);
  response.set_generation(generation);
  response.set_key(AsText(key));
  event.issues_key = true;
  return absl::OkStatus();
}

void WipeKey(v1::ExtractResponse& response) {
  std::string& key = *response.mutable_key();
  Wipe(key.data(), key.size());
  key.clear();
}

absl::Status DescribeCaller(Manager& manager, const Peer& peer, v1::WhoAmIResponse& response) {
  ABSL_ASSIGN_OR_RETURN(const Caller caller, Admit(manager, peer));
  const std::shared_ptr<const Policy> policy = manager.policy();
  const std::optional<Realm> realm = manager.keyring()->realm;
  std::set<std::string> roles;
  std::set<std::string> users;
  if (caller.is_department) roles.insert("department");
  for (const std::string& san : caller.sans) {
    response.add_sans(san);
    if (policy->IsOperator(san)) roles.insert("operator");
    if (policy->IsRecovery(san)) roles.insert("recovery");
    if (policy->HasRuleFor(san)) roles.insert("user");
    users.merge(policy->UsersOf(san));
  }
  response.mutable_roles()->Assign(roles.begin(), roles.end());
  for (const std::string& user : users) {
    const Recipient recipient = {manager.department(), user};
    if (realm && response.names_size() < kMaxNamesShown &&
        policy->CheckServes(*realm, recipient).ok()) {
      response.add_names(recipient.ToString());
    }
  }
  response.set_manager(manager.department());
  response.set_certificate_serial(peer.certificate().serial);
  response.set_certificate_expires_at(absl::ToUnixSeconds(peer.certificate().not_after));
  response.set_server_time(absl::ToUnixSeconds(absl::Now()));
  if (realm) response.set_current_epoch(realm->epochs().At(absl::Now()).value_or(0));
  return absl::OkStatus();
}

absl::Status ServeRealm(Manager& manager, const Peer& peer, v1::GetRealmResponse& response) {
  ABSL_RETURN_IF_ERROR(Admit(manager, peer).status());
  ABSL_ASSIGN_OR_RETURN(auto stored, FromStore(store::CurrentRealm(manager.store())));
  if (!stored) return absl::UnavailableError("this key manager has no realm yet");
  response.set_realm_file(std::move(stored->file));
  return absl::OkStatus();
}

}  // namespace latte
