// Reading and writing many rows in bounded steps.
#ifndef LATTE_SERVER_STORE_ROWS_H_
#define LATTE_SERVER_STORE_ROWS_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "server/store/sql.h"

namespace latte::store {

inline constexpr int64_t kPageRows = 512;

inline std::string FirstBlob(const Row& row) { return std::string(row.Blob(0)); }

// The result of `decode` for each row of a query.
template <typename Decode>
auto Select(Reader& reader, std::string_view sql, Parameters parameters, Decode decode)
    -> absl::StatusOr<std::vector<std::invoke_result_t<Decode, const Row&>>> {
  std::vector<std::invoke_result_t<Decode, const Row&>> items;
  ABSL_RETURN_IF_ERROR(reader.Query(sql, parameters, [&](const Row& row) {
    items.push_back(decode(row));
    return absl::OkStatus();
  }));
  return items;
}

// For a query of at most one row.
template <typename Decode>
auto SelectOne(Reader& reader, std::string_view sql, Parameters parameters, Decode decode)
    -> absl::StatusOr<std::optional<std::invoke_result_t<Decode, const Row&>>> {
  ABSL_ASSIGN_OR_RETURN(auto items, Select(reader, sql, parameters, decode));
  if (items.empty()) return std::nullopt;
  return std::move(items.front());
}

// Visits all items. `fetch` gives the kPageRows that follow an item, or the first for null.
template <typename Item, typename Fetch>
absl::Status ForEachPage(Fetch fetch, absl::FunctionRef<absl::Status(const Item&)> visit) {
  std::vector<Item> page;
  do {
    ABSL_ASSIGN_OR_RETURN(page, fetch(page.empty() ? nullptr : &page.back()));
    for (const Item& item : page) ABSL_RETURN_IF_ERROR(visit(item));
  } while (std::ssize(page) == kPageRows);
  return absl::OkStatus();
}

// Inserts `values`, `columns` to a row, in few statements. `clause` ends each statement.
absl::Status InsertRows(Transaction& transaction, std::string_view table, size_t columns,
                        std::span<const Value> values, std::string_view clause = {});

}  // namespace latte::store

#endif  // LATTE_SERVER_STORE_ROWS_H_
