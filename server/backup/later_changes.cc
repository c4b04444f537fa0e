#include "server/backup/later_changes.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"
#include "server/backup/items.h"
#include "server/custody/vault.h"

namespace latte::backup {
namespace {

using store::Entry;
using store::Kind;

absl::Status CopyAll(store::Reader& old, Kind kind, store::Transaction& restored) {
  return store::ForEach(old, kind, [&](const Entry& entry) {
    return store::Put(restored, kind, entry.name, entry.value);
  });
}

// Another manager's store, or a copy from before the backup, would vouch for nothing. The store
// that a backup came from has each of its bases, and the last audit record of each of its chains.
absl::Status CheckIsSource(store::Reader& old, store::Reader& restored) {
  absl::Status other = absl::InvalidArgumentError(
      "the old store is older than the backup, or is not the one that it was made from");
  ABSL_ASSIGN_OR_RETURN(const auto had, custody::StoredGenerations(old));
  ABSL_ASSIGN_OR_RETURN(const auto has, custody::StoredGenerations(restored));
  if (!std::ranges::includes(had, has)) return other;
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> chains, store::AuditChains(restored));
  for (const std::string& chain : chains) {
    ABSL_ASSIGN_OR_RETURN(const auto last, store::LastAuditRow(restored, chain));
    if (!last) continue;
    const auto found = store::AuditRowsAfter(old, chain, last->sequence - 1, 1);
    if (!found.ok()) continue;  // CarryAuditLog reports it.
    if (found->empty()) return other;
    const bool archived = found->front().sequence > last->sequence;
    if (!archived && found->front() != *last) return other;
  }
  return absl::OkStatus();
}

absl::Status CarryRevocations(store::Reader& old, store::Transaction& restored, int64_t& count) {
  return store::ForEach(old, Kind::kRevocation, [&](const Entry& entry) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const store::Revocation later, store::ParseRevocation(entry.value));
    ABSL_ASSIGN_OR_RETURN(const auto earlier, store::FindRevocation(restored, entry.name));
    if (earlier == later) return absl::OkStatus();
    ++count;
    return store::PutRevocation(restored, entry.name, later);
  });
}

absl::Status CarryRealms(store::Reader& old, const Realm& realm, store::Transaction& restored) {
  return store::ForEachRealm(old, [&](const store::StoredRealm& stored) -> absl::Status {
    if (stored.serial <= realm.serial()) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(const Realm newer, Realm::Parse(stored.file));
    return CarryRealm(newer, realm, restored);
  });
}

absl::Status CarrySecrets(store::Reader& old, const custody::SealingKey& key,
                          store::Transaction& restored, std::vector<std::string>& warnings) {
  const auto header = custody::LoadHeader(old);
  if (header.ok() && *header && (*header)->id != key.id()) {
    warnings.emplace_back(
        "the old store was rekeyed after the backup: run `latte-pkg rekey` again");
  }
  return store::ForEach(old, Kind::kSecret, [&](const Entry& entry) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const auto held, store::Get(restored, Kind::kSecret, entry.name));
    if (held) return absl::OkStatus();
    if (key.Open(entry.name, entry.value).ok()) {
      return store::Put(restored, Kind::kSecret, entry.name, entry.value);
    }
    warnings.push_back(absl::StrCat("the later secret ", Quoted(entry.name),
                                    " does not open with the backup's key, and was left behind"));
    return absl::OkStatus();
  });
}

absl::Status CarryAuditLog(store::Reader& old, store::Transaction& restored, Loader& loader,
                           int64_t& count) {
  ABSL_RETURN_IF_ERROR(CopyAll(old, Kind::kAuditChain, restored));
  ABSL_RETURN_IF_ERROR(CopyAll(old, Kind::kAuditAnchor, restored));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> chains, store::AuditChains(old));
  for (const std::string& chain : chains) {
    ABSL_ASSIGN_OR_RETURN(const auto last, store::LastAuditRow(restored, chain));
    ABSL_RETURN_IF_ERROR(store::ForEachAuditRow(old, chain, last ? last->sequence : 0,
                                                [&](const store::AuditRow& row) {
                                                  ++count;
                                                  return loader.Add(row);
                                                }));
  }
  return store::ForEachIssuedKey(old, [&](const store::IssuedKey& key) { return loader.Add(key); });
}

absl::Status WarnOfDamage(const absl::Status& status, std::string_view what,
                          std::vector<std::string>& warnings) {
  if (!absl::IsDataLoss(status)) return status;
  warnings.push_back(absl::StrCat("later ", what, " are missing: ", status.message()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<LaterChanges> CarryLaterChanges(store::Reader& old, const Realm& realm,
                                               const custody::SealingKey& key,
                                               store::Transaction& restored) {
  ABSL_RETURN_IF_ERROR(CheckIsSource(old, restored));
  LaterChanges changes;
  ABSL_RETURN_IF_ERROR(CarryRealms(old, realm, restored));
  ABSL_RETURN_IF_ERROR(CarryRevocations(old, restored, changes.revocations));
  ABSL_RETURN_IF_ERROR(CopyAll(old, Kind::kBarred, restored));
  for (const Kind kind : {Kind::kGrant, Kind::kRequest, Kind::kFact}) {
    ABSL_RETURN_IF_ERROR(store::DeleteAll(restored, kind));
    ABSL_RETURN_IF_ERROR(CopyAll(old, kind, restored));
  }
  ABSL_RETURN_IF_ERROR(WarnOfDamage(CarrySecrets(old, key, restored, changes.warnings), "secrets",
                                    changes.warnings));
  Loader loader(restored);
  ABSL_RETURN_IF_ERROR(WarnOfDamage(CarryAuditLog(old, restored, loader, changes.audit_records),
                                    "audit records", changes.warnings));
  ABSL_RETURN_IF_ERROR(loader.Flush());
  return changes;
}

absl::Status CarryRealm(const Realm& newer, const Realm& realm, store::Transaction& restored) {
  if (newer.fingerprint() != realm.fingerprint()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the backup is of realm ", FormatFingerprint(realm.fingerprint()), ", not of ",
                     FormatFingerprint(newer.fingerprint())));
  }
  const absl::Status added = store::AddRealm(restored, {newer.serial(), newer.pem()});
  return absl::IsAlreadyExists(added) ? absl::OkStatus() : added;
}

}  // namespace latte::backup
