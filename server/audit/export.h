// Events as JSON Lines, in constant memory. Exporting verifies nothing.
#ifndef LATTE_SERVER_AUDIT_EXPORT_H_
#define LATTE_SERVER_AUDIT_EXPORT_H_

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/store/sql.h"

namespace latte::audit {

// An event must match every member that is set.
struct Filter {
  absl::Time since = absl::InfinitePast();
  // Exclusive.
  absl::Time before = absl::InfiniteFuture();
  // These ignore ASCII case. `identity` also matches the part after the department.
  std::optional<std::string> identity = {};
  std::optional<std::string> caller = {};
  std::optional<std::string> rpc = {};
  std::optional<std::string> outcome = {};
  std::optional<std::string> request_id = {};
  bool recovery_only = false;
};

// Receives a line with its "\n".
using LineSink = absl::FunctionRef<absl::Status(std::string_view)>;

// Merges the chains by time, keeping the order of each. A record that does not decode is skipped,
// and then the result is DataLoss.
absl::Status Export(store::Reader& reader, const Filter& filter, LineSink write);
// One chain after another.
absl::Status ExportArchive(const std::string& path, const Filter& filter, LineSink write);

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_EXPORT_H_
