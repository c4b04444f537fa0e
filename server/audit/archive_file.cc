#include "server/audit/archive_file.h"

#include "absl/status/status_macros.h"
#include "server/store/entries.h"

namespace latte::audit {
namespace {

constexpr std::string_view kAnchorName = "anchor";
constexpr char kAnchorFrame = 'S';

}  // namespace

absl::StatusOr<std::string> StoredAnchor(store::Reader& reader) {
  ABSL_ASSIGN_OR_RETURN(const auto anchor,
                        store::Get(reader, store::Kind::kAuditAnchor, kAnchorName));
  return anchor.value_or("");
}

absl::Status SaveAnchor(store::Transaction& transaction, std::string_view anchor) {
  return store::Put(transaction, store::Kind::kAuditAnchor, kAnchorName, anchor);
}

std::string EncodeAnchorFrame(std::string_view anchor) {
  return store::EncodeFrame(kAnchorFrame, {anchor});
}

absl::StatusOr<std::string> ReadArchive(
    const std::string& path, absl::FunctionRef<absl::Status(std::string_view)> start,
    absl::FunctionRef<absl::Status(const store::AuditRow&)> visit) {
  ABSL_ASSIGN_OR_RETURN(auto file, store::FrameFileReader::Open(path, kArchiveFormat));
  ABSL_ASSIGN_OR_RETURN(store::Frame frame, file.Next());
  if (!frame.Is(kAnchorFrame, 1)) return file.Damaged("it does not start with an anchor");
  ABSL_RETURN_IF_ERROR(start(frame.fields[0]));
  while (true) {
    ABSL_ASSIGN_OR_RETURN(frame, file.Next());
    const std::optional<store::AuditRow> row = store::ParseAuditRowFrame(frame);
    if (!row) break;
    ABSL_RETURN_IF_ERROR(visit(*row));
  }
  if (!frame.Is(kAnchorFrame, 1)) return file.Damaged("it has a frame of an unknown kind");
  std::string end(frame.fields[0]);
  ABSL_RETURN_IF_ERROR(file.ExpectEnd());
  return end;
}

}  // namespace latte::audit
