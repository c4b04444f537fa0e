// An archive holds the records between two anchors: see docs/formats/audit.md.
#ifndef LATTE_SERVER_AUDIT_ARCHIVE_FILE_H_
#define LATTE_SERVER_AUDIT_ARCHIVE_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/store/frames.h"

namespace latte::audit {

inline constexpr store::FileFormat kArchiveFormat{"latte-pkg audit archive", 1};

// Anchors are signed statements. The one before the first archive is empty.
absl::StatusOr<std::string> StoredAnchor(store::Reader& reader);
absl::Status SaveAnchor(store::Transaction& transaction, std::string_view anchor);

std::string EncodeAnchorFrame(std::string_view anchor);

// Calls `start` with the first anchor and `visit` with each row, and gives the last anchor.
absl::StatusOr<std::string> ReadArchive(
    const std::string& path, absl::FunctionRef<absl::Status(std::string_view)> start,
    absl::FunctionRef<absl::Status(const store::AuditRow&)> visit);

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_ARCHIVE_FILE_H_
