// The encodings of docs/formats/audit.md. Only record.cc sees protobuf.
#ifndef LATTE_SERVER_AUDIT_RECORD_H_
#define LATTE_SERVER_AUDIT_RECORD_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/audit/event.h"
#include "server/audit/log.h"
#include "server/store/audit_rows.h"

namespace latte::audit {

// The end of a chain, or of its start. The default is the empty chain.
struct Head {
  int64_t sequence = 0;
  std::string hash = {};

  bool operator==(const Head&) const = default;
};
using Heads = std::map<std::string, Head, std::less<>>;

inline Head HeadOf(const store::AuditRow& row) { return {row.sequence, row.hash}; }
// The empty chain if `heads` lacks it.
Head FindHead(const Heads& heads, std::string_view chain);

// The row that follows `previous` in `chain`.
store::AuditRow Link(std::string_view chain, const Head& previous, std::string body);

struct Record {
  absl::Time time;
  Event event;
  // A signed statement. If it is set, `event` is not.
  std::string checkpoint;
};

std::string EncodeEvent(const Event& event, absl::Time time);
std::string EncodeCheckpoint(std::string_view signed_statement, absl::Time time);
// DataLoss, naming the row, if its body is malformed.
absl::StatusOr<Record> DecodeRecord(const store::AuditRow& row);

// The signature's label says what a statement is.
inline constexpr std::string_view kCheckpointLabel = "latte/v1/audit-checkpoint";
inline constexpr std::string_view kAnchorLabel = "latte/v1/audit-anchor";

// A manager's word on how far chains reach, decoded but not yet verified.
struct Statement {
  std::string realm;
  std::string manager;
  Heads heads;
  std::string key_digest;
  std::string signed_bytes;
  std::string signature;
};

std::string KeyDigest(ByteView public_key);
std::string SignStatement(const CheckpointKey& key, std::string_view label, const Heads& heads);
absl::StatusOr<Statement> DecodeStatement(std::string_view encoded);

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_RECORD_H_
