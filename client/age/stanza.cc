#include "client/age/stanza.h"

#include <openssl/base64.h>
#include <openssl/mem.h>

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace latte::age {
namespace {

constexpr size_t kColumns = 64;

absl::Status OverLimit(size_t limit, std::string_view unit) {
  return absl::InvalidArgumentError(
      absl::StrCat("the file's header is over the limit of ", limit, " ", unit));
}

}  // namespace

absl::Status DamagedHeader(std::string_view cause) {
  return absl::DataLossError(absl::StrCat("the file's header is damaged: ", cause));
}

SecretBytes EncodeBase64(ByteView data) {
  SecretBytes text(data.size() / 3 * 4 + 5);
  EVP_EncodeBlock(text.data(), data.data(), data.size());
  text.resize((4 * data.size() + 2) / 3);
  return text;
}

std::optional<SecretBytes> DecodeBase64(std::string_view text) {
  SecretBytes padded((text.size() + 3) / 4 * 4, '=');
  std::ranges::copy(text, padded.begin());
  SecretBytes data(padded.size() / 4 * 3);
  size_t size = 0;
  if (!EVP_DecodeBase64(data.data(), &size, data.size(), padded.data(), padded.size()) ||
      size != text.size() * 3 / 4) {
    return std::nullopt;
  }
  data.resize(size);
  // Only the last group has spare bits, which must be zero.
  const SecretBytes last = EncodeBase64(std::span(data).last(size % 3));
  if (last.size() != text.size() % 4 ||
      CRYPTO_memcmp(last.data(), AsBytes(text).last(last.size()).data(), last.size()) != 0) {
    return std::nullopt;
  }
  return data;
}

SecretBytes EncodeStanza(const Stanza& stanza) {
  const std::string first_line = absl::StrCat("-> ", absl::StrJoin(stanza.arguments, " "), "\n");
  const SecretBytes body = EncodeBase64(stanza.body);
  SecretBytes text(first_line.begin(), first_line.end());
  text.reserve(text.size() + body.size() + body.size() / kColumns + 1);
  // The last line is always short, even if that leaves it empty.
  for (size_t done = 0; done <= body.size(); done += kColumns) {
    const ByteView line = std::span(body).subspan(done, std::min(kColumns, body.size() - done));
    text.insert(text.end(), line.begin(), line.end());
    text.push_back('\n');
  }
  return text;
}

absl::Status StanzaReader::Charge(size_t bytes) {
  bytes_ += bytes;
  return bytes_ <= kMaxHeaderBytes ? absl::OkStatus() : OverLimit(kMaxHeaderBytes, "bytes");
}

absl::StatusOr<std::string_view> StanzaReader::ReadLine(size_t max_length) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<std::string_view> line, reader_.ReadLine(max_length));
  if (line) return *line;
  return DamagedHeader(reader_.buffered().size() > max_length ? "a line is too long"
                                                              : "it is cut short");
}

absl::StatusOr<std::vector<std::string>> StanzaReader::ReadArguments() {
  ABSL_ASSIGN_OR_RETURN(std::string_view line, ReadLine(kMaxArgumentLineBytes));
  if (!absl::ConsumePrefix(&line, "-> ")) return DamagedHeader("a stanza lacks its \"-> \"");
  std::vector<std::string> arguments;
  for (const std::string_view argument : absl::StrSplit(line, ' ')) {
    if (argument.empty() || !std::ranges::all_of(argument, absl::ascii_isgraph)) {
      return DamagedHeader("a stanza has an empty or unprintable argument");
    }
    if (arguments.size() == kMaxArguments) return OverLimit(kMaxArguments, "arguments in a stanza");
    arguments.emplace_back(argument);
  }
  ABSL_RETURN_IF_ERROR(Charge(line.size()));
  return arguments;
}

absl::StatusOr<Stanza> StanzaReader::Read() {
  if (++stanzas_ > kMaxStanzas) return OverLimit(kMaxStanzas, "stanzas");
  ABSL_ASSIGN_OR_RETURN(std::vector<std::string> arguments, ReadArguments());
  SecretBytes text;
  for (bool more = true; more;) {
    ABSL_ASSIGN_OR_RETURN(const std::string_view line, ReadLine(kColumns));
    ABSL_RETURN_IF_ERROR(Charge(line.size() * 3 / 4));
    text.insert(text.end(), line.begin(), line.end());
    if (text.size() * 3 / 4 > kMaxBodyBytes) return OverLimit(kMaxBodyBytes, "bytes in a stanza");
    more = line.size() == kColumns;
  }
  std::optional<SecretBytes> body = DecodeBase64(AsText(text));
  if (!body) return DamagedHeader("a stanza's body is not canonical base64");
  return Stanza{std::move(arguments), *std::move(body)};
}

}  // namespace latte::age
