#include "server/store/entries.h"

#include "server/store/rows.h"

namespace latte::store {
namespace {

Value Column(Kind kind) { return static_cast<int64_t>(kind); }

Entry ToEntry(const Row& row) { return {std::string(row.Blob(0)), std::string(row.Blob(1))}; }

}  // namespace

absl::StatusOr<std::optional<std::string>> Get(Reader& reader, Kind kind, std::string_view name) {
  return SelectOne(reader, "SELECT value FROM entries WHERE kind = $1 AND name = $2",
                   {Column(kind), name}, FirstBlob);
}

absl::Status Put(Transaction& transaction, Kind kind, std::string_view name,
                 std::string_view value) {
  return transaction.Execute(
      "INSERT INTO entries VALUES ($1, $2, $3)"
      " ON CONFLICT (kind, name) DO UPDATE SET value = excluded.value",
      {Column(kind), name, value});
}

absl::Status Delete(Transaction& transaction, Kind kind, std::string_view name) {
  return transaction.Execute("DELETE FROM entries WHERE kind = $1 AND name = $2",
                             {Column(kind), name});
}

absl::Status DeleteAll(Transaction& transaction, Kind kind) {
  return transaction.Execute("DELETE FROM entries WHERE kind = $1", {Column(kind)});
}

absl::Status ForEach(Reader& reader, Kind kind,
                     absl::FunctionRef<absl::Status(const Entry&)> visit) {
  const auto fetch = [&](const Entry* last) {
    // Nothing sorts between a name and that name with a zero byte added.
    const std::string from = last != nullptr ? last->name + '\0' : "";
    return Select(
        reader,
        "SELECT name, value FROM entries WHERE kind = $1 AND name >= $2 ORDER BY name LIMIT $3",
        {Column(kind), from, kPageRows}, ToEntry);
  };
  return ForEachPage(fetch, visit);
}

absl::StatusOr<std::vector<std::string>> Names(Reader& reader, Kind kind) {
  return Select(reader, "SELECT name FROM entries WHERE kind = $1 ORDER BY name", {Column(kind)},
                FirstBlob);
}

absl::StatusOr<std::optional<std::string>> LastName(Reader& reader, Kind kind) {
  return SelectOne(reader, "SELECT name FROM entries WHERE kind = $1 ORDER BY name DESC LIMIT 1",
                   {Column(kind)}, FirstBlob);
}

absl::StatusOr<std::vector<Kind>> StoredKinds(Reader& reader) {
  return Select(reader, "SELECT DISTINCT kind FROM entries ORDER BY kind", {},
                [](const Row& row) { return static_cast<Kind>(row.Number(0)); });
}

}  // namespace latte::store
