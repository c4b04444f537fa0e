// The text at the start of an age file: its version, stanzas and MAC.
#ifndef LATTE_CLIENT_AGE_HEADER_H_
#define LATTE_CLIENT_AGE_HEADER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "client/age/keys.h"
#include "client/age/stanza.h"

namespace latte::age {

struct Header {
  std::vector<Stanza> stanzas;
  std::array<uint8_t, 32> mac{};
};

absl::Status WriteHeader(const std::vector<Stanza>& stanzas, const FileKey& file_key, Sink& out);

absl::StatusOr<Header> ReadHeader(BufferedReader& reader);

// DataLoss unless the header is as the holder of `file_key` wrote it.
absl::Status VerifyHeader(const Header& header, const FileKey& file_key);

}  // namespace latte::age

#endif  // LATTE_CLIENT_AGE_HEADER_H_
