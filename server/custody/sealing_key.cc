#include "server/custody/sealing_key.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/random.h"
#include "core/realm/text.h"
#include "server/custody/aead.h"
#include "server/custody/key_file.h"
#include "server/custody/token.h"
#include "server/hpke/hpke.h"

namespace latte::custody {
namespace {

constexpr char kSecretVersion = 1;
constexpr std::string_view kSecretsLabel = "latte/v1/secrets-key";

// Completes `header`, and gives the shares if there are any.
absl::StatusOr<std::vector<SecretBytes>> Wrap(ByteView key, const Config& config, Header& header) {
  std::vector<SecretBytes> shares;
  if (const auto* token = std::get_if<Token>(&config)) {
    ABSL_ASSIGN_OR_RETURN(header.wrapped_key, SealOnToken(*token, header.Binding(), key));
    return shares;
  }
  SecretBytes guard(kKeyBytes);
  if (const auto* file = std::get_if<KeyFile>(&config)) {
    ABSL_ASSIGN_OR_RETURN(guard, ReadOrCreateKeyFile(file->path));
  } else {
    SystemRandom(guard);
    ABSL_ASSIGN_OR_RETURN(shares, DealShares(guard, std::get<Shares>(config), header));
  }
  header.wrapped_key = AeadSeal(guard, header.Binding(), key);
  return shares;
}

absl::StatusOr<SecretBytes> UnwrapWithFile(const Header& header, const KeyFile& file) {
  ABSL_ASSIGN_OR_RETURN(const SecretBytes guard, ReadKeyFile(file.path));
  std::optional<SecretBytes> key = AeadOpen(guard, header.Binding(), header.wrapped_key);
  if (key) return *std::move(key);
  return absl::InvalidArgumentError(
      absl::StrCat("the key file ", file.path, " does not open the sealing key; use the one that ",
                   "sealed it, which a rekey may have changed"));
}

absl::StatusOr<SealingKey> UnwrapAgain(const Header& header, const Config& config,
                                       std::span<const SecretBytes> shares) {
  ABSL_ASSIGN_OR_RETURN(const Header stored, Header::Parse(header.Serialize()));
  if (shares.empty()) return SealingKey::Unwrap(stored, config);
  ShareCollector collector(stored);
  for (const SecretBytes& share : shares.first(stored.threshold)) {
    ABSL_RETURN_IF_ERROR(collector.Add(AsText(share)));
  }
  return SealingKey::Unwrap(collector);
}

}  // namespace

absl::StatusOr<SealingKey::Fresh> SealingKey::Generate(const Config& config) {
  SecretArray<kKeyBytes> bytes;
  SystemRandom(bytes);
  Header header{.method = MethodOf(config)};
  SystemRandom(header.id);
  header.backup_public_key = hpke::PublicKeyOf(SealingKey(header.id, bytes).backup_key());
  ABSL_ASSIGN_OR_RETURN(std::vector<SecretBytes> shares, Wrap(bytes, config, header));
  ABSL_ASSIGN_OR_RETURN(SealingKey key, UnwrapAgain(header, config, shares));
  WipeStack();
  return Fresh{std::move(key), std::move(header), std::move(shares)};
}

absl::StatusOr<SealingKey> SealingKey::Unwrap(const Header& header, const Config& config) {
  ABSL_RETURN_IF_ERROR(CheckMethod(header, config));
  if (header.method == Method::kShares) return absl::UnavailableError("it takes shares to unseal");
  const auto* token = std::get_if<Token>(&config);
  ABSL_ASSIGN_OR_RETURN(const SecretBytes key,
                        token != nullptr ? OpenOnToken(*token, header.Binding(), header.wrapped_key)
                                         : UnwrapWithFile(header, std::get<KeyFile>(config)));
  return SealingKey(header.id, key);
}

absl::StatusOr<SealingKey> SealingKey::Unwrap(const ShareCollector& shares) {
  const Header& header = shares.header();
  const std::optional<SecretBytes> key =
      AeadOpen(shares.Secret(), header.Binding(), header.wrapped_key);
  if (key) return SealingKey(header.id, *key);
  return absl::DataLossError("the shares are right, but the sealing key's record is damaged");
}

std::string SealingKey::Seal(std::string_view name, ByteView secret) const {
  std::string sealed(1, kSecretVersion);
  sealed += AsText(AeadSeal(Derive(kSecretsLabel), AsBytes(name), secret));
  return sealed;
}

absl::StatusOr<SecretBytes> SealingKey::Open(std::string_view name, std::string_view sealed) const {
  if (sealed.starts_with(kSecretVersion)) {
    std::optional<SecretBytes> secret =
        AeadOpen(Derive(kSecretsLabel), AsBytes(name), AsBytes(sealed.substr(1)));
    if (secret) return *std::move(secret);
  }
  return absl::DataLossError(
      absl::StrCat("the sealed secret ", Quoted(name), " is damaged; restore a backup"));
}

SecretArray<32> SealingKey::Derive(std::string_view label) const {
  SecretArray<32> derived;
  LabelledHash(label).Add(key_).FinishInto(derived);
  return derived;
}

absl::Status CheckMethod(const Header& header, const Config& config) {
  if (header.method == MethodOf(config)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the sealing key is guarded by custody.", MethodName(header.method),
                   ", but the configuration has custody.", MethodName(MethodOf(config)),
                   "; correct it, or change the method with `latte-pkg rekey`"));
}

}  // namespace latte::custody
