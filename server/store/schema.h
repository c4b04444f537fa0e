#ifndef LATTE_SERVER_STORE_SCHEMA_H_
#define LATTE_SERVER_STORE_SCHEMA_H_

#include <span>
#include <string_view>

#include "server/store/connection.h"

namespace latte::store {

// Element i takes the schema from version i to i + 1. A released element never changes.
std::span<const std::string_view> Migrations();

// 0 for an empty database.
absl::StatusOr<size_t> SchemaVersion(Connection& connection);

// Applies those of `migrations` that the database lacks, all or none, even if replicas race.
// FailedPrecondition if the database is newer.
absl::Status Migrate(Connection& connection, std::span<const std::string_view> migrations);

}  // namespace latte::store

#endif  // LATTE_SERVER_STORE_SCHEMA_H_
