// The unit of age's header and of its plugin protocol.
#ifndef LATTE_CLIENT_AGE_STANZA_H_
#define LATTE_CLIENT_AGE_STANZA_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/age/io.h"

namespace latte::age {

inline constexpr size_t kMaxStanzas = 4096;
inline constexpr size_t kMaxArguments = 128;
inline constexpr size_t kMaxArgumentLineBytes = 16 * 1024;
inline constexpr size_t kMaxBodyBytes = 1 << 20;
// The arguments and decoded bodies of all stanzas together.
inline constexpr size_t kMaxHeaderBytes = 48 << 20;

struct Stanza {
  // The first is the type. None is empty, and all are printable ASCII without spaces.
  std::vector<std::string> arguments;
  // The plugin protocol carries file keys here.
  SecretBytes body{};

  const std::string& type() const { return arguments.front(); }
};

// Canonical base64 without padding, in time that depends only on the length.
SecretBytes EncodeBase64(ByteView data);
std::optional<SecretBytes> DecodeBase64(std::string_view text);

SecretBytes EncodeStanza(const Stanza& stanza);

// Reads stanzas, within the limits above. Errors of syntax are DataLoss.
class StanzaReader {
 public:
  explicit StanzaReader(BufferedReader& reader) : reader_(reader) {}
  absl::StatusOr<Stanza> Read();

 private:
  absl::StatusOr<std::string_view> ReadLine(size_t max_length);
  absl::StatusOr<std::vector<std::string>> ReadArguments();
  absl::Status Charge(size_t bytes);

  BufferedReader& reader_;
  size_t stanzas_ = 0;
  size_t bytes_ = 0;
};

// DataLoss: "the file's header is damaged: CAUSE".
absl::Status DamagedHeader(std::string_view cause);

}  // namespace latte::age

#endif  // LATTE_CLIENT_AGE_STANZA_H_
