#include "server/audit/archive.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/audit/archive_file.h"
#include "server/audit/verify.h"

namespace latte::audit {
namespace {

// Each deletion is a transaction that keeps a running server's records waiting.
constexpr int64_t kRowsPerStep = 2000;

// Moves `head` past the rows that it writes.
absl::Status WriteChain(store::Reader& reader, std::string_view chain, int64_t last,
                        absl::Time before, Head& head, store::FrameFileWriter& file) {
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<store::AuditRow> rows,
                          store::AuditRowsAfter(reader, chain, head.sequence, kRowsPerStep));
    if (rows.empty()) return absl::OkStatus();
    for (const store::AuditRow& row : rows) {
      ABSL_ASSIGN_OR_RETURN(const Record record, DecodeRecord(row));
      if (row.sequence == last || record.time >= before) return absl::OkStatus();
      ABSL_RETURN_IF_ERROR(file.Add(store::EncodeAuditRowFrame(row)));
      head = HeadOf(row);
    }
  }
}

struct Move {
  std::string old_anchor;
  std::string new_anchor;
  Heads ends;
  int64_t records = 0;
};

absl::StatusOr<Move> WriteFile(store::Reader& snapshot, const CheckpointKey& key, absl::Time before,
                               const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(auto file,
                        store::FrameFileWriter::Create(path, kArchiveFormat, {.replace = false}));
  // A signed anchor would otherwise vouch for whatever was done to these records.
  ABSL_ASSIGN_OR_RETURN(const Report report,
                        Verify(snapshot, {.manager = key.manager, .realm = key.realm}));
  if (!report.problems.empty()) {
    return absl::DataLossError(absl::StrCat("nothing was archived: ", report.problems.front()));
  }
  Move move;
  ABSL_ASSIGN_OR_RETURN(move.old_anchor, StoredAnchor(snapshot));
  ABSL_RETURN_IF_ERROR(file.Add(EncodeAnchorFrame(move.old_anchor)));
  for (const auto& [chain, state] : report.chains) {
    Head head = state.archived;
    ABSL_RETURN_IF_ERROR(WriteChain(snapshot, chain, state.last, before, head, file));
    move.records += head.sequence - state.archived.sequence;
    if (head.sequence > 0) move.ends[chain] = head;
  }
  if (move.records == 0) return move;
  move.new_anchor = SignStatement(key, kAnchorLabel, move.ends);
  ABSL_RETURN_IF_ERROR(file.Add(EncodeAnchorFrame(move.new_anchor)));
  ABSL_RETURN_IF_ERROR(file.Commit());
  return move;
}

// Also removes what an interrupted run left behind.
absl::Status DeleteThrough(store::Store& store, std::string_view chain, int64_t end) {
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const auto first, store::AuditRowsAfter(store, chain, 0, 1));
    if (first.empty() || first.front().sequence > end) return absl::OkStatus();
    const int64_t through = std::min(end, first.front().sequence + kRowsPerStep);
    ABSL_RETURN_IF_ERROR(store.Write([&](store::Transaction& transaction) {
      return store::DeleteAuditRowsThrough(transaction, chain, through);
    }));
  }
}

}  // namespace

absl::StatusOr<int64_t> Archive(store::Store& store, const CheckpointKey& key, absl::Time before,
                                const std::string& path) {
  Move move;
  ABSL_RETURN_IF_ERROR(store.Snapshot([&](store::Reader& snapshot) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(move, WriteFile(snapshot, key, before, path));
    return absl::OkStatus();
  }));
  ABSL_RETURN_IF_ERROR(store.Write([&](store::Transaction& transaction) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const std::string anchor, StoredAnchor(transaction));
    if (anchor != move.old_anchor) {
      return absl::AbortedError(
          absl::StrCat("another archive was made meanwhile; delete ", path, " and try again"));
    }
    return move.records > 0 ? SaveAnchor(transaction, move.new_anchor) : absl::OkStatus();
  }));
  for (const auto& [chain, end] : move.ends) {
    ABSL_RETURN_IF_ERROR(DeleteThrough(store, chain, end.sequence));
  }
  return move.records;
}

}  // namespace latte::audit
