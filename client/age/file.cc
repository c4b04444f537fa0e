#include "client/age/file.h"

#include "absl/memory/memory.h"
#include "absl/status/status_macros.h"
#include "client/age/payload.h"
#include "core/base/random.h"

namespace latte::age {
namespace {

Key PayloadKey(const FileKey& file_key, ByteView nonce) {
  return DeriveKey(file_key, nonce, "payload");
}

absl::Status WriteBinary(const std::vector<Stanza>& stanzas, const FileKey& file_key,
                         Source& plaintext, Sink& out) {
  BufferedReader reader(plaintext);
  // A source that cannot be read at all should leave no header behind.
  ABSL_RETURN_IF_ERROR(reader.Peek(1).status());
  ABSL_RETURN_IF_ERROR(WriteHeader(stanzas, file_key, out));
  std::array<uint8_t, 16> nonce;
  SystemRandom(nonce);
  ABSL_RETURN_IF_ERROR(out.Write(nonce));
  return SealPayload(PayloadKey(file_key, nonce), reader, out);
}

}  // namespace

absl::Status WriteFile(const std::vector<Stanza>& stanzas, const FileKey& file_key, bool armor,
                       Source& plaintext, Sink& out) {
  if (!armor) return WriteBinary(stanzas, file_key, plaintext, out);
  ArmorWriter armored(out);
  ABSL_RETURN_IF_ERROR(WriteBinary(stanzas, file_key, plaintext, armored));
  return armored.Finish();
}

absl::StatusOr<std::unique_ptr<FileReader>> FileReader::Open(Source& file) {
  std::unique_ptr<FileReader> reader = absl::WrapUnique(new FileReader(file));
  ABSL_ASSIGN_OR_RETURN(const bool armored, SkipToArmor(reader->file_));
  if (armored) reader->decoded_.emplace(reader->armor_.emplace(reader->file_));
  ABSL_ASSIGN_OR_RETURN(reader->header_, ReadHeader(reader->binary()));
  // Read now, so that nobody fetches a key for a file that ends here.
  ABSL_ASSIGN_OR_RETURN(const size_t size, reader->binary().ReadFully(reader->nonce_));
  if (size < reader->nonce_.size()) return DamagedHeader("the file is cut short right after it");
  return reader;
}

absl::Status FileReader::Decrypt(const FileKey& file_key, Sink& plaintext) {
  ABSL_RETURN_IF_ERROR(VerifyHeader(header_, file_key));
  return OpenPayload(PayloadKey(file_key, nonce_), binary(), plaintext);
}

}  // namespace latte::age
