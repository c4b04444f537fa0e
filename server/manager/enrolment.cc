#include "server/manager/enrolment.h"

#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"
#include "server/store/entries.h"

namespace latte {
namespace {

using store::Kind;

std::string RecipientKeyName(uint64_t generation) {
  return absl::StrCat("request-key/", generation);
}

absl::Status RequireDepartment(const Manager& manager) {
  if (!manager.config().is_root()) return absl::OkStatus();
  return absl::InvalidArgumentError("this is the root's configuration; give the department's");
}

absl::StatusOr<bool> HasBasis(store::Reader& reader, uint64_t generation) {
  ABSL_ASSIGN_OR_RETURN(const auto sealed,
                        store::Get(reader, Kind::kSecret, custody::BasisName(generation)));
  return sealed.has_value();
}

absl::StatusOr<std::optional<DelegationRequest>> LoadRequest(store::Reader& reader,
                                                             uint64_t generation) {
  ABSL_ASSIGN_OR_RETURN(const auto pem,
                        store::Get(reader, Kind::kRequest, absl::StrCat(generation)));
  if (!pem) return std::nullopt;
  return DelegationRequest::Parse(*pem);
}

absl::StatusOr<DelegationRequest> AddRequest(Manager& department, store::Transaction& transaction,
                                             const Realm& realm, uint64_t generation) {
  const RecipientKeys keys = GenerateRecipientKeys();
  const SecretBytes audit_key = Signer::GenerateKey(realm.signature_scheme());
  ABSL_ASSIGN_OR_RETURN(const Signer auditor, Signer::Create(realm.signature_scheme(), audit_key));
  DelegationRequest request = {realm.fingerprint(), department.department(), generation,
                               keys.public_key,
                               Bytes(auditor.public_key().begin(), auditor.public_key().end())};
  const custody::Vault& vault = department.vault();
  ABSL_RETURN_IF_ERROR(vault.Add(transaction, RecipientKeyName(generation), keys.secret_key));
  ABSL_RETURN_IF_ERROR(vault.Add(transaction, AuditKeyName(generation), audit_key));
  ABSL_RETURN_IF_ERROR(
      store::Put(transaction, Kind::kRequest, absl::StrCat(generation), request.ToPem()));
  return request;
}

absl::StatusOr<SecretBytes> OpenAndVerify(Manager& department, store::Reader& reader,
                                          const Realm& realm, const DelegationResponse& response) {
  const uint64_t generation = response.generation;
  ABSL_ASSIGN_OR_RETURN(const auto request, LoadRequest(reader, generation));
  ABSL_ASSIGN_OR_RETURN(const auto key,
                        department.vault().Get(reader, RecipientKeyName(generation)));
  if (!request || !key || request->Fingerprint() != response.request_fingerprint) {
    return absl::InvalidArgumentError("that delegation answers no request of this department");
  }
  ABSL_ASSIGN_OR_RETURN(SecretBytes basis, OpenBasis(response, *key));
  const Identity identity = realm.ManagerIdentity(department.department(), generation);
  ABSL_RETURN_IF_ERROR(WithContext(Issuer::Create(realm.public_key(), identity, basis).status(),
                                   "the delegated basis"));
  return basis;
}

absl::Status Accept(Manager& department, store::Transaction& transaction,
                    const DelegationResponse& response) {
  const uint64_t generation = response.generation;
  ABSL_ASSIGN_OR_RETURN(const Realm held, StoredRealm(transaction));
  ABSL_ASSIGN_OR_RETURN(const Realm sent, Realm::Parse(response.realm_file));
  if (sent.fingerprint() != held.fingerprint() || sent.serial() > held.serial()) {
    ABSL_RETURN_IF_ERROR(department.AddRealm(transaction, sent));
  }
  ABSL_ASSIGN_OR_RETURN(const bool has_basis, HasBasis(transaction, generation));
  if (has_basis) return absl::OkStatus();

  ABSL_ASSIGN_OR_RETURN(const SecretBytes basis,
                        OpenAndVerify(department, transaction, held, response));
  ABSL_RETURN_IF_ERROR(department.vault().Add(transaction, custody::BasisName(generation), basis));
  // With this key gone, a recorded copy of the answer opens for nobody.
  ABSL_RETURN_IF_ERROR(store::Delete(transaction, Kind::kSecret, RecipientKeyName(generation)));
  ABSL_RETURN_IF_ERROR(store::Delete(transaction, Kind::kRequest, absl::StrCat(generation)));
  return store::Put(transaction, Kind::kFact, kLastDelegationFact,
                    absl::StrCat(response.compute_time.count()));
}

}  // namespace

absl::StatusOr<DelegationRequest> PendingRequest(Manager& department) {
  ABSL_RETURN_IF_ERROR(RequireDepartment(department));
  std::optional<DelegationRequest> request;
  ABSL_RETURN_IF_ERROR(
      department.store().Write([&](store::Transaction& transaction) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const Realm realm, StoredRealm(transaction));
        const uint64_t generation = realm.FindManager(department.department())->generation;
        ABSL_ASSIGN_OR_RETURN(const bool has_basis, HasBasis(transaction, generation));
        if (has_basis) {
          return absl::AlreadyExistsError(absl::StrCat(
              "the department already holds the basis of its current generation, ", generation));
        }
        ABSL_ASSIGN_OR_RETURN(request, LoadRequest(transaction, generation));
        if (request) return absl::OkStatus();
        ABSL_ASSIGN_OR_RETURN(request, AddRequest(department, transaction, realm, generation));
        return absl::OkStatus();
      }));
  return *std::move(request);
}

absl::StatusOr<uint64_t> AcceptDelegation(Manager& department, std::string_view response_file) {
  ABSL_RETURN_IF_ERROR(RequireDepartment(department));
  ABSL_ASSIGN_OR_RETURN(const DelegationResponse response,
                        DelegationResponse::Parse(response_file));
  ABSL_RETURN_IF_ERROR(department.store().Write(
      [&](store::Transaction& transaction) { return Accept(department, transaction, response); }));
  ABSL_RETURN_IF_ERROR(department.Refresh());
  audit::Event event = audit::LocalEvent(
      "AcceptDelegation", "request " + FormatFingerprint(response.request_fingerprint));
  event.identity = department.department();
  event.generation = response.generation;
  ABSL_RETURN_IF_ERROR(department.Record({std::move(event)}));
  return response.generation;
}

}  // namespace latte
