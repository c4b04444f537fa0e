// What differs between the databases.
#ifndef LATTE_SERVER_STORE_CONNECTION_H_
#define LATTE_SERVER_STORE_CONNECTION_H_

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/store/sql.h"

namespace latte::store {

// How long one statement may wait for a lock, a connection or an answer.
inline constexpr std::chrono::seconds kPatience{10};

// See the methods of Store with these names.
enum class Access { kSnapshot, kAppend, kWrite };

// Used by one thread at a time.
class Connection : public Transaction {
 public:
  virtual absl::Status Begin(Access access) = 0;
  virtual absl::Status Commit() = 0;
  // Does nothing if no transaction is open.
  virtual void Rollback() = 0;
  // False once the connection is lost, and another should take its place.
  virtual bool usable() const = 0;

  virtual absl::StatusOr<bool> HasTable(std::string_view name) = 0;
  // Runs statements in which BYTES is the type of byte strings, and CLUSTERED, after a table's
  // columns, asks that its rows be kept in the order of its primary key.
  virtual absl::Status ChangeSchema(std::string_view statements) = 0;
};

// Thread-safe.
using Connector = std::function<absl::StatusOr<std::unique_ptr<Connection>>()>;

// With `create`, makes an empty file that only its owner can read, if there is none.
absl::StatusOr<Connector> SqliteConnector(const std::string& path, bool create);
absl::StatusOr<Connector> PostgresConnector(const std::string& connection_string);

}  // namespace latte::store

#endif  // LATTE_SERVER_STORE_CONNECTION_H_
