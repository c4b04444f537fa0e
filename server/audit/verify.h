// Checks an audit log. It needs no secret and no running server.
#ifndef LATTE_SERVER_AUDIT_VERIFY_H_
#define LATTE_SERVER_AUDIT_VERIFY_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/audit/record.h"

namespace latte::audit {

// What the auditor knows from outside the store.
struct Evidence {
  // The department; empty for the root.
  std::string manager = {};
  std::optional<Digest> realm = {};
  // Signed statements from an earlier Report. Only these can show that a tail was cut.
  std::vector<std::string> checkpoints = {};
  // Paths, in any order.
  std::vector<std::string> archives = {};
};

struct ChainReport {
  Head archived;
  // The sequences up to which the links hold, and up to which a checkpoint vouches for them.
  int64_t last = 0;
  int64_t signed_through = 0;
  // The signed statement that does so.
  std::string checkpoint;
};

struct Report {
  std::optional<Digest> realm;
  std::map<std::string, ChainReport, std::less<>> chains;
  // Whether the archives given hold every archived record.
  bool archives_complete = false;
  // Evidence::checkpoints name a record that is in no archive given, so only its place is known.
  bool checkpoint_needs_archive = false;
  // The first in each chain, and others. The log is sound if there are none.
  std::vector<std::string> problems;
};

// An error means that the check could not be made; findings are in the report.
absl::StatusOr<Report> Verify(store::Reader& snapshot, const Evidence& evidence);

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_VERIFY_H_
