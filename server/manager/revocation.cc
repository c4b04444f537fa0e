#include "server/manager/revocation.h"

#include <algorithm>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/manager/issuance.h"
#include "server/store/state.h"

namespace latte::admin {
namespace {

using IssuedList = google::protobuf::RepeatedPtrField<v1::IssuedKeys>;

// Keeps a report within one gRPC message, even with the longest names.
constexpr int kMaxRuns = 5000;

// Joins consecutive epochs into runs. Past the limit, a run also spans the gaps.
absl::Status ListIssued(store::Reader& reader, const std::string& name, uint64_t from_epoch,
                        IssuedList& list) {
  ABSL_ASSIGN_OR_RETURN(const auto keys, store::KeysIssuedFor(reader, name));
  v1::IssuedKeys* run = nullptr;
  for (const store::IssuedKey& key : keys) {
    if (key.epoch < from_epoch) continue;
    const bool continues = run != nullptr && run->generation() == key.generation &&
                           (run->last_epoch() + 1 == key.epoch || list.size() >= kMaxRuns);
    if (!continues) {
      run = list.Add();
      run->set_name(name);
      run->set_generation(key.generation);
      run->set_first_epoch(key.epoch);
    }
    run->set_last_epoch(key.epoch);
  }
  return absl::OkStatus();
}

absl::Status ReportReach(Manager& manager, const Realm& realm, const Recipient& person,
                         v1::RevokeResponse& response) {
  std::set<std::string> users = manager.policy()->UsersOf(person.user);
  users.insert(person.user);
  for (const std::string& user : users) {
    const std::string name = Recipient{person.department, user}.ToString();
    ABSL_RETURN_IF_ERROR(ListIssued(manager.store(), name, 0, *response.mutable_issued()));
  }
  for (const ManagerEntry& other : realm.managers()) {
    if (other.department != person.department && other.Serves(person.user)) {
      response.add_other_names(Recipient{other.department, person.user}.ToString());
    }
  }
  return absl::OkStatus();
}

// Nothing that `earlier` held against a leaver is lost, even if the clock has stepped back.
store::Revocation RevokedAgain(const store::Revocation& earlier, absl::Time now, uint64_t epoch) {
  store::Revocation next = {.revoked_at = std::max(earlier.revoked_at, absl::ToUnixSeconds(now)),
                            .revoked_in_epoch = std::max(earlier.revoked_in_epoch, epoch),
                            .handover = earlier.handover};
  if (earlier.open_from_epoch && earlier.refuses_earlier_certificates) {
    next.handover = store::Handover{earlier.revoked_at, *earlier.open_from_epoch};
  }
  return next;
}

// No earlier holder of the name has a key for it, and no file for it was meant for one.
absl::StatusOr<uint64_t> FirstCleanEpoch(store::Reader& reader, const std::string& name,
                                         const store::Revocation& revocation) {
  ABSL_ASSIGN_OR_RETURN(const Realm realm, StoredRealm(reader));
  ABSL_ASSIGN_OR_RETURN(uint64_t first, realm.epochs().At(absl::Now()));
  first = std::max(first, revocation.revoked_in_epoch + 1);
  ABSL_ASSIGN_OR_RETURN(const auto keys, store::KeysIssuedFor(reader, name));
  for (const store::IssuedKey& key : keys) first = std::max(first, key.epoch + 1);
  return first;
}

}  // namespace

absl::Status Revoke(Manager& manager, const v1::RevokeRequest& request,
                    v1::RevokeResponse& response, audit::Event& event) {
  ABSL_ASSIGN_OR_RETURN(const Recipient person, OwnRecipient(manager, request.name()));
  event.identity = person.ToString();
  event.detail = request.reason();
  ABSL_ASSIGN_OR_RETURN(const Realm realm, StoredRealm(manager.store()));
  // A mistyped address must not pass for a revocation.
  if (!realm.FindManager(person.department)->Serves(person.user) &&
      !manager.policy()->Lists(person.user)) {
    return absl::InvalidArgumentError(
        person.user + " is neither in this manager's mail domains nor a caller in its policy");
  }
  const absl::Time now = absl::Now();
  ABSL_ASSIGN_OR_RETURN(event.epoch, realm.epochs().At(now));
  ABSL_RETURN_IF_ERROR(manager.store().Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const auto earlier, store::FindRevocation(transaction, event.identity));
    return store::PutRevocation(
        transaction, event.identity,
        RevokedAgain(earlier.value_or(store::Revocation()), now, *event.epoch));
  }));
  response.set_name(event.identity);
  return ReportReach(manager, realm, person, response);
}

absl::Status Reinstate(Manager& manager, const v1::ReinstateRequest& request,
                       v1::ReinstateResponse& response, audit::Event& event) {
  ABSL_ASSIGN_OR_RETURN(const Recipient person, OwnRecipient(manager, request.name()));
  const std::string name = event.identity = person.ToString();
  event.detail = request.same_person() ? "for the same person" : "for a successor";
  ABSL_ASSIGN_OR_RETURN(const Realm realm, StoredRealm(manager.store()));
  ABSL_RETURN_IF_ERROR(manager.store().Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(auto revocation, store::FindRevocation(transaction, name));
    if (!revocation) return absl::NotFoundError(name + " has never been revoked");
    ABSL_ASSIGN_OR_RETURN(const uint64_t clean, FirstCleanEpoch(transaction, name, *revocation));
    event.epoch = request.has_from_epoch() ? request.from_epoch() : clean;
    ABSL_RETURN_IF_ERROR(realm.epochs().CheckRange(*event.epoch));
    if (request.same_person() && revocation->handover) {
      event.epoch = std::max(*event.epoch, revocation->handover->first_epoch);
    }
    revocation->open_from_epoch = event.epoch;
    revocation->refuses_earlier_certificates = !request.same_person();
    return store::PutRevocation(transaction, name, *revocation);
  }));
  response.set_name(name);
  response.set_from_epoch(*event.epoch);
  return ListIssued(manager.store(), name, *event.epoch, *response.mutable_issued());
}

absl::Status BarCertificate(Manager& manager, const v1::BarCertificateRequest& request,
                            v1::BarCertificateResponse& /*response*/, audit::Event& event) {
  ABSL_ASSIGN_OR_RETURN(const auto chain, ParseCertificates(request.certificate()));
  const Certificate& certificate = chain.front();
  event.detail = absl::StrCat("serial ", certificate.serial, " of ", certificate.subject);
  return manager.store().Write([&](store::Transaction& transaction) {
    return store::Bar(transaction, AsText(certificate.key_hash));
  });
}

}  // namespace latte::admin
