#include "server/manager/grants.h"

#include <algorithm>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "proto/delegation.pb.h"
#include "server/manager/realm_changes.h"
#include "server/store/entries.h"
#include "server/store/state.h"

namespace latte {
namespace {

using Grant = v1::DelegationGrant;

constexpr uint32_t kGrantVersion = 1;

absl::StatusOr<Grant> LoadGrant(store::Reader& reader, const std::string& department) {
  ABSL_ASSIGN_OR_RETURN(const auto stored, store::Get(reader, store::Kind::kGrant, department));
  Grant grant;
  if (stored && (!grant.ParseFromString(*stored) || grant.version() != kGrantVersion)) {
    return absl::DataLossError("the stored grant is damaged, or from a newer release");
  }
  return grant;
}

absl::Status SaveGrant(store::Transaction& transaction, const std::string& department,
                       Grant grant) {
  grant.set_version(kGrantVersion);
  return store::Put(transaction, store::Kind::kGrant, department, grant.SerializeAsString());
}

// An unused grant in place of `earlier`.
Grant Reopened(const Grant& earlier, uint64_t generation) {
  Grant grant;
  grant.set_generation(generation);
  *grant.mutable_holder_keys() = earlier.holder_keys();
  return grant;
}

// The grant that the request may use. `requester` is null for a request by file.
absl::StatusOr<Grant> UsableGrant(const Manager& root, store::Reader& reader,
                                  const DelegationRequest& request, const Certificate* requester) {
  ABSL_ASSIGN_OR_RETURN(const ManagerEntry entry,
                        StoredDepartment(root, reader, request.department));
  if (requester != nullptr && !requester->HasSan(entry.san)) {
    return absl::PermissionDeniedError("the certificate is not that of " + entry.Describe());
  }
  if (request.generation != entry.generation) {
    return absl::PermissionDeniedError(absl::StrCat(
        "the request is for generation ", request.generation, ", but ", entry.Describe(), " is at ",
        entry.generation, "; give it the current realm file"));
  }
  ABSL_ASSIGN_OR_RETURN(Grant grant, LoadGrant(reader, entry.department));
  const bool is_current = grant.generation() == entry.generation;
  const bool is_retry = is_current && grant.request_fingerprint() == AsText(request.Fingerprint());
  if (requester == nullptr) return is_retry ? grant : Reopened(grant, entry.generation);

  if (!is_current || !(is_retry || grant.request_fingerprint().empty())) {
    return absl::PermissionDeniedError(
        absl::StrCat(entry.Describe(), " has no unused grant; the root's operator gives one with ",
                     "`latte-pkg department grant`"));
  }
  if (!grant.requester_key().empty() && grant.requester_key() != AsText(requester->key_hash)) {
    return absl::PermissionDeniedError("the grant is for another certificate");
  }
  return grant;
}

// Uses the grant up, and certifies the department's audit key.
absl::StatusOr<std::string> Commit(Manager& root, store::Transaction& transaction,
                                   const DelegationRequest& request, const Certificate* requester,
                                   DelegationResponse response) {
  ABSL_ASSIGN_OR_RETURN(Grant grant, UsableGrant(root, transaction, request, requester));
  if (!grant.response_file().empty()) return grant.response_file();  // Another replica won.
  ABSL_ASSIGN_OR_RETURN(const Realm realm,
                        PublishRealm(root, transaction, [&](RealmContents& next) {
                          EntryOf(next, request.department).audit_key = request.audit_key;
                          return absl::OkStatus();
                        }));
  response.realm_file = realm.pem();
  grant.set_request_fingerprint(AsText(request.Fingerprint()));
  grant.set_response_file(response.ToPem());
  if (requester != nullptr) grant.add_holder_keys(AsText(requester->key_hash));
  ABSL_RETURN_IF_ERROR(SaveGrant(transaction, request.department, grant));
  return grant.response_file();
}

absl::StatusOr<Delegation> Delegate(Manager& root, const DelegationRequest& request,
                                    const Certificate* requester, audit::Event& event) {
  event.identity = request.department;
  event.generation = request.generation;
  event.detail = "request " + FormatFingerprint(request.Fingerprint());
  ABSL_RETURN_IF_ERROR(RequireRoot(root));
  const std::shared_ptr<const Keyring> keyring = root.keyring();
  ABSL_RETURN_IF_ERROR(root.CheckReady(*keyring));
  if (request.realm != keyring->realm->fingerprint()) {
    return absl::InvalidArgumentError("the request is for another realm");
  }
  ABSL_ASSIGN_OR_RETURN(const Grant grant, UsableGrant(root, root.store(), request, requester));
  if (!grant.response_file().empty()) return Delegation{grant.response_file()};

  Delegation delegation = {.response_file = "", .cost = DelegationCost()};
  const auto start = std::chrono::steady_clock::now();
  ABSL_ASSIGN_OR_RETURN(
      const SecretBytes basis,
      keyring->issuers.at(0).Delegate(request.department, request.generation, &*delegation.cost));
  ABSL_ASSIGN_OR_RETURN(DelegationResponse response, SealBasis(request, basis));
  response.compute_time = std::chrono::steady_clock::now() - start;
  ABSL_RETURN_IF_ERROR(root.store().Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(delegation.response_file,
                          Commit(root, transaction, request, requester, response));
    return absl::OkStatus();
  }));
  ABSL_RETURN_IF_ERROR(root.Refresh());
  return delegation;
}

// The key hash that a grant is to be bound to; empty for any certificate with the SAN.
absl::StatusOr<std::string> RequesterKey(store::Reader& reader, const ManagerEntry& entry,
                                         const std::string& certificate_pem) {
  if (certificate_pem.empty()) {
    if (entry.audit_key.empty()) return "";
    return absl::InvalidArgumentError(
        entry.Describe() +
        " has had a basis before, so name the new requester with --certificate: a thief's "
        "certificate has the same SAN");
  }
  ABSL_ASSIGN_OR_RETURN(const auto chain, ParseCertificates(certificate_pem));
  if (!chain.front().HasSan(entry.san)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the certificate lacks the SAN of ", entry.Describe(), ", ", entry.san));
  }
  std::string key(AsText(chain.front().key_hash));
  ABSL_ASSIGN_OR_RETURN(const bool barred, store::IsBarred(reader, key));
  if (barred) return absl::InvalidArgumentError("that certificate's key is barred; make a new key");
  return key;
}

}  // namespace

absl::StatusOr<Delegation> DelegateToPeer(Manager& root, const Peer& peer,
                                          std::string_view request_file, audit::Event& event) {
  ABSL_ASSIGN_OR_RETURN(const Caller caller, Admit(root, peer));
  if (!caller.is_department) {
    // The department may have been added through another replica a moment ago.
    ABSL_RETURN_IF_ERROR(root.Refresh());
    ABSL_ASSIGN_OR_RETURN(const Caller again, Admit(root, peer));
    if (!again.is_department) {
      return absl::PermissionDeniedError("the certificate has no department's SAN");
    }
  }
  ABSL_ASSIGN_OR_RETURN(const DelegationRequest request, DelegationRequest::Parse(request_file));
  return Delegate(root, request, &peer.certificate(), event);
}

absl::StatusOr<Delegation> DelegateByFile(Manager& root, const DelegationRequest& request,
                                          audit::Event& event) {
  return Delegate(root, request, nullptr, event);
}

absl::Status WithdrawAllGrants(store::Transaction& transaction) {
  return store::ForEach(
      transaction, store::Kind::kGrant, [&](const store::Entry& entry) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const Grant grant, LoadGrant(transaction, entry.name));
        return SaveGrant(transaction, entry.name, Reopened(grant, 0));
      });
}

namespace admin {

absl::Status GrantDelegation(Manager& root, const v1::GrantDelegationRequest& request,
                             v1::GrantDelegationResponse& response, audit::Event& event) {
  return root.store().Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const ManagerEntry entry,
                          StoredDepartment(root, transaction, request.department()));
    event.identity = entry.department;
    event.generation = entry.generation;
    ABSL_ASSIGN_OR_RETURN(const Grant earlier, LoadGrant(transaction, entry.department));
    Grant grant = Reopened(earlier, entry.generation);
    ABSL_ASSIGN_OR_RETURN(*grant.mutable_requester_key(),
                          RequesterKey(transaction, entry, request.certificate()));
    event.detail = grant.requester_key().empty()
                       ? "to " + entry.san
                       : "to the key " + absl::BytesToHexString(grant.requester_key());
    response.set_generation(entry.generation);
    response.set_san(entry.san);
    return SaveGrant(transaction, entry.department, grant);
  });
}

absl::Status RaiseGeneration(Manager& root, const v1::RaiseGenerationRequest& request,
                             v1::RaiseGenerationResponse& response, audit::Event& event) {
  std::set<std::string> keys;
  for (const std::string& pem : request.bar_certificates()) {
    ABSL_ASSIGN_OR_RETURN(const auto chain, ParseCertificates(pem));
    keys.emplace(AsText(chain.front().key_hash));
  }
  ABSL_RETURN_IF_ERROR(root.store().Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const ManagerEntry entry,
                          StoredDepartment(root, transaction, request.department()));
    event.identity = entry.department;
    ABSL_ASSIGN_OR_RETURN(const Grant grant, LoadGrant(transaction, entry.department));
    keys.insert(grant.holder_keys().begin(), grant.holder_keys().end());
    for (const std::string& key : keys) ABSL_RETURN_IF_ERROR(store::Bar(transaction, key));
    ABSL_RETURN_IF_ERROR(SaveGrant(transaction, entry.department, Grant()));
    ABSL_ASSIGN_OR_RETURN(const Realm realm,
                          PublishRealm(root, transaction, [&](RealmContents& next) {
                            EntryOf(next, entry.department).generation = next.serial;
                            return absl::OkStatus();
                          }));
    response.set_realm_file(realm.pem());
    response.set_generation(realm.serial());
    return absl::OkStatus();
  }));
  response.set_barred_certificates(keys.size());
  event.generation = response.generation();
  event.detail = absl::StrCat("barred ", keys.size(), " certificates");
  return root.Refresh();
}

}  // namespace admin
}  // namespace latte
