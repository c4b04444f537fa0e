// Moves old records out of the store. What stays is an anchor: a signed statement of where each
// chain's archived part ends, so that archiving cannot be mistaken for removal.
#ifndef LATTE_SERVER_AUDIT_ARCHIVE_H_
#define LATTE_SERVER_AUDIT_ARCHIVE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/audit/record.h"

namespace latte::audit {

// Writes each chain's records, up to the first that is not from before `before`, to a new file,
// and then deletes them. A chain's last record always stays. It refuses a log that does not
// verify. Gives the number of records; if that is 0 there is no file.
absl::StatusOr<int64_t> Archive(store::Store& store, const CheckpointKey& key, absl::Time before,
                                const std::string& path);

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_ARCHIVE_H_
