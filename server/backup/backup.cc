#include "server/backup/backup.h"

#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/realm/text.h"
#include "server/backup/trial.h"
#include "server/custody/vault.h"

namespace latte::backup {
namespace {

using store::Kind;

absl::Status ForEachItem(store::Reader& reader,
                         absl::FunctionRef<absl::Status(const Item&)> visit) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Kind> kinds, store::StoredKinds(reader));
  for (const Kind kind : kinds) {
    ABSL_RETURN_IF_ERROR(store::ForEach(
        reader, kind, [&](const store::Entry& entry) { return visit(KindedEntry{kind, entry}); }));
  }
  ABSL_RETURN_IF_ERROR(store::ForEachIssuedKey(reader, visit));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> chains, store::AuditChains(reader));
  for (const std::string& chain : chains) {
    ABSL_RETURN_IF_ERROR(store::ForEachAuditRow(reader, chain, 0, visit));
  }
  return absl::OkStatus();
}

// Keeps the little of a backup that a trial needs.
class Inspector {
 public:
  explicit Inspector(const custody::SealingKey& key) : key_(key) {}

  absl::Status See(const Item& item) {
    if (const auto* manifest = std::get_if<Manifest>(&item)) manifest_ = *manifest;
    if (std::holds_alternative<store::AuditRow>(item)) ++audit_records_;
    const auto* stored = std::get_if<KindedEntry>(&item);
    return stored != nullptr ? SeeEntry(stored->kind, stored->entry) : absl::OkStatus();
  }

  absl::StatusOr<Summary> Finish() const {
    if (!manifest_ || bases_.empty()) return absl::DataLossError("the backup holds no basis");
    ABSL_ASSIGN_OR_RETURN(const Realm realm,
                          WithContext(Realm::Parse(realm_file_), "the backup's realm file"));
    Summary summary{*manifest_, realm, {}, revocations_, audit_records_};
    for (const auto& [generation, basis] : bases_) {
      ABSL_RETURN_IF_ERROR(WithContext(IssueTrialKey(realm, manifest_->manager, generation, basis),
                                       absl::StrCat("the trial key of generation ", generation)));
      summary.generations.push_back(generation);
    }
    return summary;
  }

 private:
  absl::Status SeeEntry(Kind kind, const store::Entry& entry) {
    if (kind == Kind::kRealmFile) realm_file_ = entry.value;  // They come oldest first.
    if (kind == Kind::kRevocation) {
      ++revocations_;
      return store::ParseRevocation(entry.value).status();
    }
    if (kind != Kind::kSecret) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(SecretBytes secret, key_.Open(entry.name, entry.value));
    if (const auto generation = custody::BasisGeneration(entry.name)) {
      bases_[*generation] = std::move(secret);
    }
    return absl::OkStatus();
  }

  const custody::SealingKey& key_;
  std::optional<Manifest> manifest_;
  std::string realm_file_;
  std::map<uint64_t, SecretBytes> bases_;
  int64_t revocations_ = 0;
  int64_t audit_records_ = 0;
};

}  // namespace

absl::Status WriteBackup(store::Store& store, std::string_view manager, const std::string& path) {
  return store.Snapshot([&](store::Reader& snapshot) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const auto header, custody::LoadHeader(snapshot));
    ABSL_ASSIGN_OR_RETURN(const auto generations, custody::StoredGenerations(snapshot));
    // Such a backup would replace a good one with nothing.
    if (!header || generations.empty()) {
      return absl::InvalidArgumentError(
          "this store holds no basis, so there is nothing to back up");
    }
    ABSL_ASSIGN_OR_RETURN(EnvelopeWriter file, EnvelopeWriter::Create(path, *header));
    const auto write = [&](const Item& item) { return file.Add(EncodeItem(item)); };
    ABSL_RETURN_IF_ERROR(write(Manifest{std::string(manager), absl::Now()}));
    ABSL_RETURN_IF_ERROR(ForEachItem(snapshot, write));
    return file.Commit();
  });
}

absl::StatusOr<Summary> ReadBackup(EnvelopeReader& file, const custody::SealingKey& key,
                                   absl::FunctionRef<absl::Status(const Item&)> visit) {
  Inspector inspector(key);
  ABSL_RETURN_IF_ERROR(file.ForEachFrame(key, [&](const store::Frame& frame) -> absl::Status {
    const std::optional<Item> item = ParseItem(frame);
    if (!item) return file.Damaged("it holds an item of an unknown kind");
    ABSL_RETURN_IF_ERROR(inspector.See(*item));
    return visit(*item);
  }));
  return inspector.Finish();
}

}  // namespace latte::backup
