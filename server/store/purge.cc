#include "server/store/purge.h"

namespace latte::store {

absl::Status PurgeOverwritten(Store& store, const Config& config) {
  if (config.sqlite.empty()) return absl::OkStatus();
  return store.Query("PRAGMA wal_checkpoint(TRUNCATE)", {}, [](const Row& blocked) {
    return blocked.Number(0) == 0 ? absl::OkStatus()
                                  : absl::UnavailableError("another process is reading the store");
  });
}

}  // namespace latte::store
