#include "server/custody/header.h"

#include <openssl/bytestring.h>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/store/entries.h"

namespace latte::custody {
namespace {

constexpr uint8_t kVersion = 1;
constexpr std::string_view kEntryName = "sealing-key";

std::string SerializePublicPart(const Header& header) {
  std::string out = {kVersion, static_cast<char>(header.method)};
  out += AsText(header.id);
  out += {static_cast<char>(header.threshold), static_cast<char>(header.share_digests.size())};
  for (const Digest& digest : header.share_digests) out += AsText(digest);
  const size_t size = header.backup_public_key.size();
  out += {static_cast<char>(size >> 8), static_cast<char>(size)};
  out += AsText(header.backup_public_key);
  return out;
}

Bytes Rest(const CBS& input) { return {CBS_data(&input), CBS_data(&input) + CBS_len(&input)}; }

bool ParseFields(CBS& input, Header& header) {
  uint8_t method = 0, threshold = 0, count = 0;
  if (!CBS_get_u8(&input, &method) || method < 1 || method > 3 ||
      !CBS_copy_bytes(&input, header.id.data(), header.id.size()) ||
      !CBS_get_u8(&input, &threshold) || !CBS_get_u8(&input, &count) || threshold > count) {
    return false;
  }
  header.method = static_cast<Method>(method);
  header.threshold = threshold;
  if ((header.method == Method::kShares) != (threshold > 0)) return false;
  header.share_digests.resize(count);
  for (Digest& digest : header.share_digests) {
    if (!CBS_copy_bytes(&input, digest.data(), digest.size())) return false;
  }
  CBS public_key;
  if (!CBS_get_u16_length_prefixed(&input, &public_key)) return false;
  header.backup_public_key = Rest(public_key);
  header.wrapped_key = Rest(input);
  return true;
}

}  // namespace

Method MethodOf(const Config& config) {
  if (std::holds_alternative<KeyFile>(config)) return Method::kKeyFile;
  return std::holds_alternative<Shares>(config) ? Method::kShares : Method::kToken;
}

std::string_view MethodName(Method method) {
  if (method == Method::kKeyFile) return "key_file";
  return method == Method::kShares ? "shares" : "pkcs11";
}

absl::StatusOr<Header> Header::Parse(std::string_view stored) {
  CBS input;
  CBS_init(&input, AsBytes(stored).data(), stored.size());
  uint8_t version = 0;
  if (CBS_get_u8(&input, &version) && version > kVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("the sealing key's record has version ", version, "; upgrade latte-pkg"));
  }
  Header header;
  if (version != kVersion || !ParseFields(input, header)) {
    return absl::DataLossError("the sealing key's record is damaged; restore a backup");
  }
  return header;
}

std::string Header::Serialize() const {
  return absl::StrCat(SerializePublicPart(*this), AsText(wrapped_key));
}

Digest Header::Binding() const {
  return LabelledHash("latte/v1/custody-header").Add(SerializePublicPart(*this)).Finish();
}

absl::StatusOr<std::optional<Header>> LoadHeader(store::Reader& reader) {
  ABSL_ASSIGN_OR_RETURN(const auto stored, store::Get(reader, store::Kind::kCustody, kEntryName));
  if (!stored) return std::nullopt;
  return Header::Parse(*stored);
}

absl::Status SaveHeader(store::Transaction& transaction, const Header& header) {
  return store::Put(transaction, store::Kind::kCustody, kEntryName, header.Serialize());
}

}  // namespace latte::custody
