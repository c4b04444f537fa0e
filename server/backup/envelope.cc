#include "server/backup/envelope.h"

#include "absl/status/status_macros.h"
#include "core/base/hash.h"

namespace latte::backup {
namespace {

constexpr char kHeaderFrame = 'H';
// A chunk's type is its associated data, so a backup cannot be made to end early.
constexpr char kChunkFrame = 'C';
constexpr char kLastChunkFrame = 'Z';
constexpr size_t kChunkBytes = 256 << 10;

Digest Info(const custody::Header& header) {
  return LabelledHash("latte/v1/backup").Add(header.Serialize()).Finish();
}

}  // namespace

absl::StatusOr<EnvelopeWriter> EnvelopeWriter::Create(const std::string& path,
                                                      const custody::Header& header) {
  Bytes encapsulation;
  auto context = hpke::Context::ForSender(header.backup_public_key, Info(header), encapsulation);
  if (!context) {
    return absl::DataLossError("the store's backup key is damaged; restore an earlier backup");
  }
  ABSL_ASSIGN_OR_RETURN(auto file, store::FrameFileWriter::Create(path, kBackupFormat, {}));
  ABSL_RETURN_IF_ERROR(
      file.Add(store::EncodeFrame(kHeaderFrame, {header.Serialize(), AsText(encapsulation)})));
  return EnvelopeWriter(std::move(file), *std::move(context));
}

absl::Status EnvelopeWriter::Add(std::string_view encoded_frame) {
  chunk_ += encoded_frame;
  return chunk_.size() < kChunkBytes ? absl::OkStatus() : SealChunk(kChunkFrame);
}

absl::Status EnvelopeWriter::Commit() {
  ABSL_RETURN_IF_ERROR(SealChunk(kLastChunkFrame));
  return file_.Commit();
}

absl::Status EnvelopeWriter::SealChunk(char type) {
  const Bytes sealed = context_.Seal(AsBytes({&type, 1}), AsBytes(chunk_));
  chunk_.clear();
  return file_.Add(store::EncodeFrame(type, {AsText(sealed)}));
}

absl::StatusOr<EnvelopeReader> EnvelopeReader::Open(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(auto file, store::FrameFileReader::Open(path, kBackupFormat));
  ABSL_ASSIGN_OR_RETURN(const store::Frame frame, file.Next());
  if (!frame.Is(kHeaderFrame, 2)) return file.Damaged("it has no header");
  absl::StatusOr<custody::Header> header = custody::Header::Parse(frame.fields[0]);
  if (absl::IsDataLoss(header.status())) return file.Damaged("its header is malformed");
  ABSL_RETURN_IF_ERROR(header.status());
  std::string encapsulation(frame.fields[1]);
  return EnvelopeReader(std::move(file), *std::move(header), std::move(encapsulation));
}

absl::Status EnvelopeReader::ForEachFrame(
    const custody::SealingKey& key, absl::FunctionRef<absl::Status(const store::Frame&)> visit) {
  auto context =
      hpke::Context::ForRecipient(key.backup_key(), Info(header_), AsBytes(encapsulation_));
  if (!context) return Damaged("its header is malformed");
  for (bool last = false; !last;) {
    ABSL_ASSIGN_OR_RETURN(const store::Frame sealed, file_.Next());
    ABSL_ASSIGN_OR_RETURN(const SecretBytes chunk, OpenChunk(*context, sealed));
    last = sealed.type == kLastChunkFrame;
    for (std::string_view rest = AsText(chunk); !rest.empty();) {
      const std::optional<store::Frame> frame = store::TakeFrame(rest);
      if (!frame) return Damaged("a frame is malformed");
      ABSL_RETURN_IF_ERROR(visit(*frame));
    }
  }
  return file_.ExpectEnd();
}

absl::StatusOr<SecretBytes> EnvelopeReader::OpenChunk(hpke::Context& context,
                                                      const store::Frame& frame) const {
  if (!frame.Is(kChunkFrame, 1) && !frame.Is(kLastChunkFrame, 1)) {
    return Damaged("it has a frame of an unknown kind");
  }
  auto chunk = context.Open(AsBytes({&frame.type, 1}), AsBytes(frame.fields[0]));
  if (!chunk) return Damaged("a part of it was changed, moved or removed");
  return *std::move(chunk);
}

}  // namespace latte::backup
