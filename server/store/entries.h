// Named values: all of a manager's state apart from its audit log. A backup holds every one.
#ifndef LATTE_SERVER_STORE_ENTRIES_H_
#define LATTE_SERVER_STORE_ENTRIES_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/sql.h"

namespace latte::store {

// The numbers are stored.
enum class Kind {
  kRealmFile = 1,    // See state.h.
  kRevocation = 2,   // See state.h.
  kBarred = 3,       // See state.h.
  kCustody = 4,      // The wrapped sealing key: see custody/vault.h.
  kSecret = 5,       // Sealed bases and other keys: see custody/vault.h.
  kAuditAnchor = 6,  // Where archived records end: see audit/archive.h.
  kGrant = 7,        // At the root, by department: who may obtain a delegation.
  kRequest = 8,      // At a department: the public half of a request that awaits its answer.
  kFact = 9,         // Small values, such as how long the last delegation took.
  kAuditChain = 10,  // The register of chains: see audit_rows.h.
};

struct Entry {
  std::string name;
  std::string value;
};

absl::StatusOr<std::optional<std::string>> Get(Reader& reader, Kind kind, std::string_view name);
// Adds or replaces.
absl::Status Put(Transaction& transaction, Kind kind, std::string_view name,
                 std::string_view value);
absl::Status Delete(Transaction& transaction, Kind kind, std::string_view name);
absl::Status DeleteAll(Transaction& transaction, Kind kind);

// Visits the entries of `kind` in the byte order of their names, holding one page in memory.
// `visit` may use the store.
absl::Status ForEach(Reader& reader, Kind kind,
                     absl::FunctionRef<absl::Status(const Entry&)> visit);
// For kinds with few entries.
absl::StatusOr<std::vector<std::string>> Names(Reader& reader, Kind kind);
absl::StatusOr<std::optional<std::string>> LastName(Reader& reader, Kind kind);
// The kinds that have an entry, ascending.
absl::StatusOr<std::vector<Kind>> StoredKinds(Reader& reader);

}  // namespace latte::store

#endif  // LATTE_SERVER_STORE_ENTRIES_H_
