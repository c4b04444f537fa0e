#include "client/age/header.h"

#include <openssl/digest.h>
#include <openssl/hmac.h>
#include <openssl/mem.h>

#include <algorithm>

#include "absl/log/absl_check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace latte::age {
namespace {

constexpr std::string_view kVersionLine = "age-encryption.org/v1\n";
constexpr std::string_view kMacMark = "---";
constexpr size_t kMacLineBytes = 47;

// Authenticates what it is given, and passes it on if there is a sink.
class MacWriter {
 public:
  MacWriter(const FileKey& file_key, Sink* out) : out_(out) {
    const Key key = DeriveKey(file_key, {}, "header");
    ABSL_CHECK(HMAC_Init_ex(hmac_.get(), key.data(), key.size(), EVP_sha256(), nullptr));
  }

  // A header has one encoding, so a parsed one gives back the very bytes that were read.
  absl::StatusOr<decltype(Header::mac)> Write(const std::vector<Stanza>& stanzas) {
    ABSL_RETURN_IF_ERROR(Add(AsBytes(kVersionLine)));
    for (const Stanza& stanza : stanzas) ABSL_RETURN_IF_ERROR(Add(EncodeStanza(stanza)));
    ABSL_RETURN_IF_ERROR(Add(AsBytes(kMacMark)));
    decltype(Header::mac) mac;
    ABSL_CHECK(HMAC_Final(hmac_.get(), mac.data(), nullptr));
    return mac;
  }

 private:
  absl::Status Add(ByteView text) {
    ABSL_CHECK(HMAC_Update(hmac_.get(), text.data(), text.size()));
    return out_ == nullptr ? absl::OkStatus() : out_->Write(text);
  }

  Sink* out_;
  bssl::ScopedHMAC_CTX hmac_;
};

// Says what became of a file that does not start as it should.
std::string_view Diagnose(std::string_view start) {
  if (start.empty()) return "the file is empty";
  if (kVersionLine.starts_with(start)) return "it is cut short";
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    return "it was saved as UTF-16, as PowerShell's > does; save an armoured file as UTF-8, and "
           "write a binary one with -o";
  }
  if (start.starts_with("age-encryption.org/v1\r")) {
    return "its line ends were changed in transit; send it as binary, or encrypt with --armor";
  }
  if (start.starts_with("age-encryption.org/")) return "its version of age is not v1";
  if (absl::StrContains(start, "-----BEGIN AGE")) {
    return "there is text before its armour; keep only the lines from BEGIN to END";
  }
  return "it does not start as an age file does; is it the right file?";
}

absl::Status ReadVersion(BufferedReader& reader) {
  ABSL_ASSIGN_OR_RETURN(const std::string_view start, reader.Peek(kVersionLine.size()));
  if (start != kVersionLine) return DamagedHeader(Diagnose(reader.buffered()));
  reader.Skip(kVersionLine.size());
  return absl::OkStatus();
}

absl::Status ReadMac(BufferedReader& reader, Header& header) {
  ABSL_ASSIGN_OR_RETURN(std::optional<std::string_view> line, reader.ReadLine(kMacLineBytes));
  std::optional<SecretBytes> mac;
  if (line && absl::ConsumePrefix(&*line, "--- ")) mac = DecodeBase64(*line);
  if (!mac || mac->size() != header.mac.size()) return DamagedHeader("its last line is malformed");
  std::ranges::copy(*mac, header.mac.begin());
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteHeader(const std::vector<Stanza>& stanzas, const FileKey& file_key, Sink& out) {
  ABSL_ASSIGN_OR_RETURN(const auto mac, MacWriter(file_key, &out).Write(stanzas));
  return out.Write(AsBytes(absl::StrCat(" ", AsText(EncodeBase64(mac)), "\n")));
}

absl::StatusOr<Header> ReadHeader(BufferedReader& reader) {
  ABSL_RETURN_IF_ERROR(ReadVersion(reader));
  Header header;
  StanzaReader stanzas(reader);
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const std::string_view next, reader.Peek(kMacMark.size()));
    if (next == kMacMark) break;
    ABSL_ASSIGN_OR_RETURN(Stanza stanza, stanzas.Read());
    header.stanzas.push_back(std::move(stanza));
  }
  if (header.stanzas.empty()) return DamagedHeader("it names no recipient");
  ABSL_RETURN_IF_ERROR(ReadMac(reader, header));
  return header;
}

absl::Status VerifyHeader(const Header& header, const FileKey& file_key) {
  ABSL_ASSIGN_OR_RETURN(const auto mac, MacWriter(file_key, nullptr).Write(header.stanzas));
  if (CRYPTO_memcmp(mac.data(), header.mac.data(), mac.size()) == 0) return absl::OkStatus();
  return DamagedHeader("its HMAC is wrong, so it was changed after encryption");
}

}  // namespace latte::age
