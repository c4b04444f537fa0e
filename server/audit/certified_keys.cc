#include "server/audit/certified_keys.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/realm.h"

namespace latte::audit {

absl::StatusOr<CertifiedKeys> CertifiedKeys::Load(store::Reader& reader, std::string manager,
                                                  std::optional<Digest> realm) {
  CertifiedKeys keys(std::move(manager), realm);
  ABSL_RETURN_IF_ERROR(store::ForEachRealm(
      reader, [&](const store::StoredRealm& stored) { return keys.Add(stored); }));
  return keys;
}

absl::Status CertifiedKeys::Add(const store::StoredRealm& stored) {
  const absl::StatusOr<Realm> realm = Realm::Parse(stored.file);
  if (!realm.ok()) {
    return absl::DataLossError(
        absl::StrCat("realm file ", stored.serial, " in the store: ", realm.status().message()));
  }
  if (!realm_) realm_ = realm->fingerprint();
  if (realm->fingerprint() != *realm_) {
    return absl::DataLossError(absl::StrCat("realm file ", stored.serial, " in the store is of ",
                                            FormatFingerprint(realm->fingerprint()), ", not of ",
                                            FormatFingerprint(*realm_)));
  }
  scheme_ = &realm->signature_scheme();
  const ManagerEntry* const entry = realm->FindManager(manager_);
  if (entry != nullptr && !entry->audit_key.empty()) {
    keys_[KeyDigest(entry->audit_key)] = entry->audit_key;
  }
  return absl::OkStatus();
}

absl::StatusOr<Heads> CertifiedKeys::Open(std::string_view label,
                                          std::string_view signed_statement) const {
  ABSL_ASSIGN_OR_RETURN(Statement statement, DecodeStatement(signed_statement));
  if (!realm_ || statement.realm != AsText(*realm_) || statement.manager != manager_) {
    return absl::DataLossError("it is from another realm or key manager");
  }
  const auto key = keys_.find(statement.key_digest);
  if (key == keys_.end()) {
    return absl::DataLossError("no realm file in the store lists the key that signed it");
  }
  if (!VerifySignature(*scheme_, key->second, label, AsBytes(statement.signed_bytes),
                       AsBytes(statement.signature))
           .ok()) {
    return absl::DataLossError("its signature is wrong");
  }
  return std::move(statement.heads);
}

}  // namespace latte::audit
