#include "server/audit/chain.h"

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"

namespace latte::audit {
namespace {

// Each failed attempt means that another process on the same chain succeeded.
constexpr int kMaxAttempts = 100;

bool IsCheckpoint(const store::AuditRow& row) {
  const absl::StatusOr<Record> record = DecodeRecord(row);
  return record.ok() && !record->checkpoint.empty();
}

}  // namespace

absl::Status Chain::Append(std::span<const std::string> bodies,
                           std::span<const store::IssuedKey> keys) {
  return Extend([&](store::Transaction& transaction, Head& head) -> absl::Status {
    ABSL_RETURN_IF_ERROR(AddRows(transaction, bodies, head));
    return store::AddIssuedKeys(transaction, keys);
  });
}

absl::Status Chain::Checkpoint(const CheckpointKey& key) {
  ABSL_ASSIGN_OR_RETURN(Heads heads, UnsignedHeads());
  if (heads.empty()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(Extend([&](store::Transaction& transaction, Head& head) {
    if (head.sequence > 0) heads[name_] = head;
    const std::string body =
        EncodeCheckpoint(SignStatement(key, kCheckpointLabel, heads), absl::Now());
    return AddRows(transaction, {&body, 1}, head);
  }));
  heads[name_] = head_;
  for (auto& [chain, head] : heads) signed_[chain] = std::move(head);
  return absl::OkStatus();
}

absl::Status Chain::Extend(absl::FunctionRef<absl::Status(store::Transaction&, Head&)> add) {
  Head head;
  const auto body = [&](store::Transaction& transaction) -> absl::Status {
    // The store may be ahead: through another process, or a commit whose answer was lost. If it is
    // behind, records were removed, and going on from memory leaves the gap for `audit verify`.
    ABSL_ASSIGN_OR_RETURN(const auto last, store::LastAuditRow(transaction, name_));
    head = last && last->sequence > head_.sequence ? HeadOf(*last) : head_;
    return add(transaction, head);
  };
  absl::Status status = store_.Append(body);
  for (int attempt = 1; absl::IsAlreadyExists(status) && attempt < kMaxAttempts; ++attempt) {
    status = store_.Append(body);
  }
  if (status.ok()) head_ = std::move(head);
  return status;
}

absl::Status Chain::AddRows(store::Transaction& transaction, std::span<const std::string> bodies,
                            Head& head) const {
  std::vector<store::AuditRow> rows;
  for (const std::string& body : bodies) head = HeadOf(rows.emplace_back(Link(name_, head, body)));
  return store::AddAuditRows(transaction, rows);
}

absl::StatusOr<Heads> Chain::UnsignedHeads() {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> chains, store::AuditChains(store_));
  Heads heads;
  bool due = false;
  for (const std::string& chain : chains) {
    ABSL_ASSIGN_OR_RETURN(const auto last, store::LastAuditRow(store_, chain));
    if (!last || HeadOf(*last) == FindHead(signed_, chain)) continue;
    heads[chain] = HeadOf(*last);
    // Otherwise idle replicas would sign each other's checkpoints for ever.
    due |= !signed_.contains(chain) || !IsCheckpoint(*last);
  }
  return due ? heads : Heads{};
}

}  // namespace latte::audit
