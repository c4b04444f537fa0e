// Whole age v1 files, binary or armoured, streamed in constant memory.
#ifndef LATTE_CLIENT_AGE_FILE_H_
#define LATTE_CLIENT_AGE_FILE_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "client/age/armor.h"
#include "client/age/header.h"

namespace latte::age {

// Each of `stanzas` wraps `file_key`, which must be new.
absl::Status WriteFile(const std::vector<Stanza>& stanzas, const FileKey& file_key, bool armor,
                       Source& plaintext, Sink& out);

// A file whose header has been read. It borrows its source.
class FileReader {
 public:
  static absl::StatusOr<std::unique_ptr<FileReader>> Open(Source& file);

  bool armored() const { return armor_.has_value(); }
  const std::vector<Stanza>& stanzas() const { return header_.stanzas; }

  // Verifies the header, then writes the plaintext as it is authenticated. Call it once.
  absl::Status Decrypt(const FileKey& file_key, Sink& plaintext);

 private:
  explicit FileReader(Source& file) : file_(file) {}
  BufferedReader& binary() { return armored() ? *decoded_ : file_; }

  BufferedReader file_;
  std::optional<ArmorReader> armor_;
  std::optional<BufferedReader> decoded_;
  Header header_;
  std::array<uint8_t, 16> nonce_{};
};

}  // namespace latte::age

#endif  // LATTE_CLIENT_AGE_FILE_H_
