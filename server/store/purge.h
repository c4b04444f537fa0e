#ifndef LATTE_SERVER_STORE_PURGE_H_
#define LATTE_SERVER_STORE_PURGE_H_

#include "absl/status/status.h"
#include "server/store/store.h"

namespace latte::store {

// Removes overwritten values from a SQLite store's files, where they otherwise stay until some
// later checkpoint. Unavailable if a long reader is in the way. PostgreSQL has no such command.
absl::Status PurgeOverwritten(Store& store, const Config& config);

}  // namespace latte::store

#endif  // LATTE_SERVER_STORE_PURGE_H_
