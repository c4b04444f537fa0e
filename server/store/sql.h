// Statements that run unchanged on SQLite and PostgreSQL. Only server/store writes SQL.
#ifndef LATTE_SERVER_STORE_SQL_H_
#define LATTE_SERVER_STORE_SQL_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace latte::store {

// A number or a string of bytes. There is no text type, so no collation or encoding applies.
using Value = std::variant<int64_t, std::string_view>;
// The values of $1, $2, ...
using Parameters = const std::vector<Value>&;

// Valid only during the call that receives it.
class Row {
 public:
  virtual int64_t Number(int column) const = 0;
  virtual std::string_view Blob(int column) const = 0;

 protected:
  ~Row() = default;
};

// An error stops the query and is returned from it. A handler must not start another query.
using RowHandler = absl::FunctionRef<absl::Status(const Row&)>;

// The store itself, a snapshot or a transaction.
class Reader {
 public:
  virtual ~Reader() = default;
  virtual absl::Status Query(std::string_view sql, Parameters parameters, RowHandler on_row) = 0;
};

class Transaction : public Reader {
 public:
  // AlreadyExists if a row would repeat a primary key; the transaction is then lost.
  absl::Status Execute(std::string_view sql, Parameters parameters = {}) {
    return Query(sql, parameters, [](const Row&) { return absl::OkStatus(); });
  }
};

}  // namespace latte::store

#endif  // LATTE_SERVER_STORE_SQL_H_
