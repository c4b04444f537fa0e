#ifndef LATTE_SERVER_BACKUP_TRIAL_H_
#define LATTE_SERVER_BACKUP_TRIAL_H_

#include <string_view>

#include "absl/status/status.h"
#include "core/base/bytes.h"
#include "core/realm/realm.h"

namespace latte::backup {

// Issues a key from `basis`, and has it decrypt what was encrypted with the realm file alone.
// The key is for a name that no certificate can have, and is wiped.
absl::Status IssueTrialKey(const Realm& realm, std::string_view manager, uint64_t generation,
                           ByteView basis);

}  // namespace latte::backup

#endif  // LATTE_SERVER_BACKUP_TRIAL_H_
