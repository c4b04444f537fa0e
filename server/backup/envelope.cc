#include "server/backup/envelope.h"

#include <openssl/hpke.h>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "core/base/hash.h"

namespace latte::backup {
namespace {

constexpr char kHeaderFrame = 'H';
// A chunk's type is its associated data, so a backup cannot be made to end early.
constexpr char kChunkFrame = 'C';
constexpr char kLastChunkFrame = 'Z';
constexpr size_t kChunkBytes = 256 << 10;

HpkeContext NewContext() { return {EVP_HPKE_CTX_new(), EVP_HPKE_CTX_free}; }

Digest Info(const custody::Header& header) {
  return LabelledHash("latte/v1/backup").Add(header.Serialize()).Finish();
}

}  // namespace

absl::StatusOr<EnvelopeWriter> EnvelopeWriter::Create(const std::string& path,
                                                      const custody::Header& header) {
  HpkeContext context = NewContext();
  const Digest info = Info(header);
  Bytes encapsulation(EVP_HPKE_MAX_ENC_LENGTH);
  size_t size = 0;
  if (!EVP_HPKE_CTX_setup_sender(context.get(), encapsulation.data(), &size, encapsulation.size(),
                                 EVP_hpke_xwing(), EVP_hpke_hkdf_sha256(), EVP_hpke_aes_256_gcm(),
                                 header.backup_public_key.data(), header.backup_public_key.size(),
                                 info.data(), info.size())) {
    return absl::DataLossError("the store's backup key is damaged; restore an earlier backup");
  }
  encapsulation.resize(size);
  ABSL_ASSIGN_OR_RETURN(auto file, store::FrameFileWriter::Create(path, kBackupFormat, {}));
  ABSL_RETURN_IF_ERROR(
      file.Add(store::EncodeFrame(kHeaderFrame, {header.Serialize(), AsText(encapsulation)})));
  return EnvelopeWriter(std::move(file), std::move(context));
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
  Bytes sealed(chunk_.size() + EVP_HPKE_CTX_max_overhead(context_.get()));
  const uint8_t associated = type;
  size_t size = 0;
  CHECK(EVP_HPKE_CTX_seal(context_.get(), sealed.data(), &size, sealed.size(),
                          AsBytes(chunk_).data(), chunk_.size(), &associated, 1));
  chunk_.clear();
  return file_.Add(store::EncodeFrame(type, {AsText(sealed).substr(0, size)}));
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
  const HpkeContext context = NewContext();
  const Digest info = Info(header_);
  if (!EVP_HPKE_CTX_setup_recipient(context.get(), key.backup_key().get(), EVP_hpke_hkdf_sha256(),
                                    EVP_hpke_aes_256_gcm(), AsBytes(encapsulation_).data(),
                                    encapsulation_.size(), info.data(), info.size())) {
    return Damaged("its header is malformed");
  }
  for (bool last = false; !last;) {
    ABSL_ASSIGN_OR_RETURN(const store::Frame sealed, file_.Next());
    ABSL_ASSIGN_OR_RETURN(const Bytes chunk, OpenChunk(context.get(), sealed));
    last = sealed.type == kLastChunkFrame;
    for (std::string_view rest = AsText(chunk); !rest.empty();) {
      const std::optional<store::Frame> frame = store::TakeFrame(rest);
      if (!frame) return Damaged("a frame is malformed");
      ABSL_RETURN_IF_ERROR(visit(*frame));
    }
  }
  return file_.ExpectEnd();
}

absl::StatusOr<Bytes> EnvelopeReader::OpenChunk(EVP_HPKE_CTX* context,
                                                const store::Frame& frame) const {
  if (!frame.Is(kChunkFrame, 1) && !frame.Is(kLastChunkFrame, 1)) {
    return Damaged("it has a frame of an unknown kind");
  }
  const ByteView sealed = AsBytes(frame.fields[0]);
  const uint8_t associated = frame.type;
  Bytes chunk(sealed.size());
  size_t size = 0;
  if (!EVP_HPKE_CTX_open(context, chunk.data(), &size, chunk.size(), sealed.data(), sealed.size(),
                         &associated, 1)) {
    return Damaged("a part of it was changed, moved or removed");
  }
  chunk.resize(size);
  return chunk;
}

}  // namespace latte::backup
