#include "server/custody/key_file.h"

#include <sys/stat.h>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/random.h"
#include "core/realm/atomic_file.h"
#include "core/realm/text.h"
#include "server/custody/aead.h"
#include "server/custody/secret_text.h"

namespace latte::custody {
namespace {

constexpr size_t kMaxKeyFileBytes = 4096;
constexpr std::string_view kFirstLine =
    "# latte-pkg key file, version 1. Without it, neither the store nor its backups open.\n";

}  // namespace

absl::StatusOr<SecretBytes> ReadKeyFile(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const SecretBytes text,
                        WithContext(ReadSecretFile(path, kMaxKeyFileBytes), "custody.key_file"));
  std::optional<SecretBytes> key = ParseHex(LettersAndDigits(text));
  if (!key || key->size() != kKeyBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the key file ", path, " must hold exactly 64 hexadecimal digits, as from ",
                     "`openssl rand -hex 32`, and otherwise only comments that start with #"));
  }
  struct stat info{};
  if (stat(path.c_str(), &info) == 0 && (info.st_mode & S_IROTH) != 0) {
    LOG(WARNING) << "every user can read the key file " << path << "; give it mode 0600";
  }
  return *std::move(key);
}

absl::StatusOr<SecretBytes> ReadOrCreateKeyFile(const std::string& path) {
  if (!FileExists(path)) {
    SecretArray<kKeyBytes> key;
    SystemRandom(key);
    SecretBytes text(kFirstLine.begin(), kFirstLine.end());
    AppendHex(key, text);
    text.push_back('\n');
    const absl::Status written = WriteFileAtomically(path, text, {.replace = false});
    if (!absl::IsAlreadyExists(written)) ABSL_RETURN_IF_ERROR(written);
  }
  return ReadKeyFile(path);
}

}  // namespace latte::custody
