#include "server/audit/export.h"

#include <algorithm>
#include <deque>
#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "client/command_line/json.h"
#include "core/realm/text.h"
#include "server/audit/archive_file.h"
#include "server/audit/record.h"

namespace latte::audit {
namespace {

// Shared among the chains.
constexpr int64_t kRowsInMemory = 4096;

bool Matches(const std::optional<std::string>& wanted, std::string_view actual) {
  return !wanted || absl::EqualsIgnoreCase(*wanted, actual);
}

bool Matches(const Filter& filter, const Record& record) {
  const Event& event = record.event;
  const std::string_view user =
      std::string_view(event.identity).substr(event.identity.find('/') + 1);
  return record.checkpoint.empty() && record.time >= filter.since && record.time < filter.before &&
         (Matches(filter.identity, event.identity) || Matches(filter.identity, user)) &&
         Matches(filter.caller, event.caller) && Matches(filter.rpc, event.rpc) &&
         Matches(filter.outcome, event.outcome) && Matches(filter.request_id, event.request_id) &&
         (!filter.recovery_only || !event.recovery_reason.empty());
}

std::string ToJson(const store::AuditRow& row, const Record& record) {
  const Event& event = record.event;
  std::vector<std::pair<std::string_view, Json>> members = {
      {"version", 1},
      {"time", absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", record.time, absl::UTCTimeZone())},
      {"rpc", Printable(event.rpc)},
      {"identity", Printable(event.identity)},
      {"outcome", Printable(event.outcome)},
      {"caller", Printable(event.caller)}};
  const auto add_if_any = [&](std::string_view name, std::string_view text) {
    if (!text.empty()) members.emplace_back(name, Printable(text));
  };
  if (!event.recovery_reason.empty()) members.emplace_back("recovery", true);
  add_if_any("recovery_reason", event.recovery_reason);
  if (event.epoch) members.emplace_back("epoch", *event.epoch);
  if (event.generation) members.emplace_back("generation", *event.generation);
  add_if_any("certificate_serial", event.certificate_serial);
  add_if_any("peer", event.peer);
  add_if_any("request_id", event.request_id);
  add_if_any("detail", event.detail);
  add_if_any("chain", row.chain);
  members.emplace_back("sequence", row.sequence);
  add_if_any("hash", absl::BytesToHexString(row.hash));
  return Json::Object(members).text() + "\n";
}

// One chain's matching lines, a page at a time.
class Cursor {
 public:
  struct Line {
    absl::Time time;
    std::string json;
  };

  Cursor(std::string chain, int64_t after) : chain_(std::move(chain)), after_(after) {}

  // Afterwards `lines` is empty only at the end of the chain.
  absl::Status Refill(store::Reader& reader, const Filter& filter, int64_t page,
                      absl::Status& damage) {
    while (lines.empty() && !ended_) {
      ABSL_ASSIGN_OR_RETURN(const auto rows, store::AuditRowsAfter(reader, chain_, after_, page));
      ended_ = std::ssize(rows) < page;
      for (const store::AuditRow& row : rows) {
        after_ = row.sequence;
        const absl::StatusOr<Record> record = DecodeRecord(row);
        damage.Update(record.status());
        if (!record.ok() || !Matches(filter, *record)) continue;
        lines.push_back({record->time, ToJson(row, *record)});
      }
    }
    return absl::OkStatus();
  }

  std::deque<Line> lines;

 private:
  std::string chain_;
  int64_t after_;
  bool ended_ = false;
};

absl::StatusOr<std::vector<Cursor>> OpenCursors(store::Reader& reader) {
  // Rows before the anchor are what an interrupted `audit archive` has yet to delete.
  ABSL_ASSIGN_OR_RETURN(const std::string anchor, StoredAnchor(reader));
  const absl::StatusOr<Statement> archived = DecodeStatement(anchor);
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> chains, store::AuditChains(reader));
  std::vector<Cursor> cursors;
  cursors.reserve(chains.size());
  for (const std::string& chain : chains) {
    cursors.emplace_back(chain, archived.ok() ? FindHead(archived->heads, chain).sequence : 0);
  }
  return cursors;
}

}  // namespace

absl::Status Export(store::Reader& reader, const Filter& filter, LineSink write) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Cursor> cursors, OpenCursors(reader));
  const int64_t page = std::max<int64_t>(16, kRowsInMemory / (std::ssize(cursors) + 1));
  absl::Status damage;
  std::multimap<absl::Time, Cursor*> waiting;
  const auto enqueue = [&](Cursor& cursor) -> absl::Status {
    ABSL_RETURN_IF_ERROR(cursor.Refill(reader, filter, page, damage));
    if (!cursor.lines.empty()) waiting.emplace(cursor.lines.front().time, &cursor);
    return absl::OkStatus();
  };
  for (Cursor& cursor : cursors) ABSL_RETURN_IF_ERROR(enqueue(cursor));
  while (!waiting.empty()) {
    Cursor& earliest = *waiting.extract(waiting.begin()).mapped();
    ABSL_RETURN_IF_ERROR(write(earliest.lines.front().json));
    earliest.lines.pop_front();
    ABSL_RETURN_IF_ERROR(enqueue(earliest));
  }
  return damage;
}

absl::Status ExportArchive(const std::string& path, const Filter& filter, LineSink write) {
  const auto ignore_anchor = [](std::string_view) { return absl::OkStatus(); };
  const auto visit = [&](const store::AuditRow& row) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Record record, DecodeRecord(row));
    return Matches(filter, record) ? write(ToJson(row, record)) : absl::OkStatus();
  };
  return ReadArchive(path, ignore_anchor, visit).status();
}

}  // namespace latte::audit
