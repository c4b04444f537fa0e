// A backup's outer layer: frames, encrypted in chunks. See docs/formats/backup.md.
#ifndef LATTE_SERVER_BACKUP_ENVELOPE_H_
#define LATTE_SERVER_BACKUP_ENVELOPE_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/custody/sealing_key.h"
#include "server/hpke/hpke.h"
#include "server/store/frames.h"

namespace latte::backup {

inline constexpr store::FileFormat kBackupFormat{"latte-pkg backup", 1};

// Encrypts to the public key in a custody header, so it needs no secret.
class EnvelopeWriter {
 public:
  // A file at `path` is untouched until Commit replaces it.
  static absl::StatusOr<EnvelopeWriter> Create(const std::string& path,
                                               const custody::Header& header);
  absl::Status Add(std::string_view encoded_frame);
  absl::Status Commit();

 private:
  EnvelopeWriter(store::FrameFileWriter file, hpke::Context context)
      : file_(std::move(file)), context_(std::move(context)) {}
  absl::Status SealChunk(char type);

  store::FrameFileWriter file_;
  hpke::Context context_;
  std::string chunk_;
};

class EnvelopeReader {
 public:
  static absl::StatusOr<EnvelopeReader> Open(const std::string& path);

  // Says which sealing key opens it.
  const custody::Header& header() const { return header_; }

  // Call once. Each frame is authentic, but only OK says that there were no more.
  absl::Status ForEachFrame(const custody::SealingKey& key,
                            absl::FunctionRef<absl::Status(const store::Frame&)> visit);
  absl::Status Damaged(std::string_view how) const { return file_.Damaged(how); }

 private:
  EnvelopeReader(store::FrameFileReader file, custody::Header header, std::string encapsulation)
      : file_(std::move(file)),
        header_(std::move(header)),
        encapsulation_(std::move(encapsulation)) {}
  absl::StatusOr<SecretBytes> OpenChunk(hpke::Context& context, const store::Frame& frame) const;

  store::FrameFileReader file_;
  custody::Header header_;
  std::string encapsulation_;
};

}  // namespace latte::backup

#endif  // LATTE_SERVER_BACKUP_ENVELOPE_H_
