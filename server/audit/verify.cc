#include "server/audit/verify.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"
#include "server/audit/archive_file.h"
#include "server/audit/certified_keys.h"

namespace latte::audit {
namespace {

// A finding about one chain.
template <typename... Words>
absl::Status Problem(std::string_view chain, const Words&... words) {
  return absl::DataLossError(absl::StrCat("chain ", Quoted(chain), ": ", words...));
}

// Moves `head` on to `row`, if that follows it.
absl::Status Follow(Head& head, const store::AuditRow& row) {
  if (row.sequence > head.sequence + 1) {
    return Problem(row.chain, "records ", head.sequence + 1, " to ", row.sequence - 1,
                   " were removed");
  }
  if (Link(row.chain, head, row.body) != row) {
    return Problem(row.chain, "record ", row.sequence, " was edited or reordered");
  }
  head = HeadOf(row);
  return absl::OkStatus();
}

absl::Status Rewritten(std::string_view chain, const Head& head, std::string_view witness) {
  return Problem(chain, "record ", head.sequence, " or an earlier one is not as ", witness,
                 " signed it");
}

class Verifier {
 public:
  Verifier(store::Reader& reader, CertifiedKeys keys) : reader_(reader), keys_(std::move(keys)) {}

  absl::StatusOr<Report> Run(const Evidence& evidence) && {
    report_.realm = keys_.realm();
    ABSL_RETURN_IF_ERROR(Note(ReadAnchor()));
    ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> chains, store::AuditChains(reader_));
    for (const std::string& chain : chains) report_.chains[chain];
    for (auto& [chain, state] : report_.chains) ABSL_RETURN_IF_ERROR(Note(Walk(chain, state)));
    for (const std::string& checkpoint : evidence.checkpoints) {
      ABSL_RETURN_IF_ERROR(Note(CheckKept(checkpoint)));
    }
    for (const std::string& path : evidence.archives)
      ABSL_RETURN_IF_ERROR(Note(CheckArchive(path)));
    report_.archives_complete = ArchivesReachStart();
    report_.checkpoint_needs_archive = !kept_in_archives_.empty();
    return std::move(report_);
  }

 private:
  // Damage is a finding, and the check goes on. Any other error ends it.
  absl::Status Note(absl::Status status) {
    if (!absl::IsDataLoss(status)) return status;
    report_.problems.emplace_back(status.message());
    return absl::OkStatus();
  }

  absl::StatusOr<Heads> OpenAnchor(std::string_view anchor, std::string_view whose) const {
    if (anchor.empty()) return Heads{};
    return WithContext(keys_.Open(kAnchorLabel, anchor), absl::StrCat("the anchor of ", whose));
  }

  absl::Status ReadAnchor() {
    ABSL_ASSIGN_OR_RETURN(anchor_, StoredAnchor(reader_));
    ABSL_ASSIGN_OR_RETURN(const Heads heads, OpenAnchor(anchor_, "the archived records"));
    for (const auto& [chain, head] : heads) report_.chains[chain].archived = head;
    return absl::OkStatus();
  }

  absl::Status Walk(const std::string& chain, ChainReport& state) {
    Head head = state.archived;
    state.last = head.sequence;
    ABSL_RETURN_IF_ERROR(store::ForEachAuditRow(
        reader_, chain, head.sequence, [&](const store::AuditRow& row) -> absl::Status {
          ABSL_RETURN_IF_ERROR(Follow(head, row));
          state.last = row.sequence;
          ABSL_ASSIGN_OR_RETURN(const Record record, DecodeRecord(row));
          return record.checkpoint.empty() ? absl::OkStatus() : CheckStored(row, record.checkpoint);
        }));
    // A chain is registered with its first record, and archiving leaves its last.
    return head == state.archived ? Problem(chain, "it is missing") : absl::OkStatus();
  }

  absl::Status CheckStored(const store::AuditRow& row, const std::string& checkpoint) {
    const std::string witness =
        absl::StrCat("checkpoint ", row.sequence, " of chain ", Quoted(row.chain));
    ABSL_ASSIGN_OR_RETURN(const Heads heads,
                          WithContext(keys_.Open(kCheckpointLabel, checkpoint), witness));
    for (const auto& [chain, head] : heads) {
      ABSL_RETURN_IF_ERROR(CheckHead(chain, head, witness));
      ChainReport& state = report_.chains.find(chain)->second;
      if (head.sequence <= state.signed_through) continue;
      state.signed_through = head.sequence;
      state.checkpoint = checkpoint;
    }
    return absl::OkStatus();
  }

  absl::Status CheckKept(const std::string& checkpoint) {
    constexpr std::string_view kWitness = "the earlier checkpoint";
    ABSL_ASSIGN_OR_RETURN(const Heads heads,
                          WithContext(keys_.Open(kCheckpointLabel, checkpoint), kWitness));
    for (const auto& [chain, head] : heads) {
      ABSL_RETURN_IF_ERROR(CheckHead(chain, head, kWitness));
      if (head.sequence < report_.chains[chain].archived.sequence) {
        kept_in_archives_[{chain, head.sequence}] = head.hash;
      }
    }
    return absl::OkStatus();
  }

  // Walk checks that a stored hash follows from all the records before it.
  absl::Status CheckHead(std::string_view chain, const Head& head, std::string_view witness) {
    const auto state = report_.chains.find(chain);
    if (state == report_.chains.end()) {
      return Problem(chain, "it is missing, though ", witness, " names it");
    }
    Head found = state->second.archived;
    if (head.sequence < found.sequence) return absl::OkStatus();
    if (head.sequence > found.sequence) {
      ABSL_ASSIGN_OR_RETURN(const auto rows,
                            store::AuditRowsAfter(reader_, chain, head.sequence - 1, 1));
      if (rows.empty()) {
        return Problem(chain, "its tail was cut: ", witness, " reaches record ", head.sequence);
      }
      found = HeadOf(rows.front());
    }
    return found == head ? absl::OkStatus() : Rewritten(chain, head, witness);
  }

  absl::Status CheckArchive(const std::string& path) {
    std::string start;
    Heads heads;
    const auto begin = [&](std::string_view anchor) -> absl::Status {
      start = anchor;
      ABSL_ASSIGN_OR_RETURN(heads, OpenAnchor(anchor, path));
      return absl::OkStatus();
    };
    const auto follow = [&](const store::AuditRow& row) -> absl::Status {
      ABSL_RETURN_IF_ERROR(WithContext(Follow(heads[row.chain], row), path));
      const auto kept = kept_in_archives_.extract({row.chain, row.sequence});
      if (kept.empty() || kept.mapped() == row.hash) return absl::OkStatus();
      return Rewritten(row.chain, HeadOf(row), "the earlier checkpoint");
    };
    ABSL_ASSIGN_OR_RETURN(const std::string end, ReadArchive(path, begin, follow));
    ABSL_ASSIGN_OR_RETURN(const Heads ends, OpenAnchor(end, path));
    if (heads != ends || ends.empty()) {
      return absl::DataLossError(
          absl::StrCat(path, ": its records are not those that were signed"));
    }
    archive_starts_[end] = std::move(start);
    return absl::OkStatus();
  }

  bool ArchivesReachStart() {
    for (std::string anchor = anchor_; !anchor.empty();) {
      auto archive = archive_starts_.extract(anchor);
      if (archive.empty()) return false;
      anchor = std::move(archive.mapped());
    }
    return true;
  }

  store::Reader& reader_;
  const CertifiedKeys keys_;
  Report report_;
  std::string anchor_;
  // The hashes that earlier checkpoints give for archived records, by chain and sequence.
  std::map<std::pair<std::string, int64_t>, std::string> kept_in_archives_;
  // The first anchor of each sound archive, by its last.
  std::map<std::string, std::string> archive_starts_;
};

}  // namespace

absl::StatusOr<Report> Verify(store::Reader& snapshot, const Evidence& evidence) {
  ABSL_ASSIGN_OR_RETURN(CertifiedKeys keys,
                        CertifiedKeys::Load(snapshot, evidence.manager, evidence.realm));
  return Verifier(snapshot, std::move(keys)).Run(evidence);
}

}  // namespace latte::audit
