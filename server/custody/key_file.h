#ifndef LATTE_SERVER_CUSTODY_KEY_FILE_H_
#define LATTE_SERVER_CUSTODY_KEY_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/base/secret.h"

namespace latte::custody {

absl::StatusOr<SecretBytes> ReadKeyFile(const std::string& path);
// Never replaces a file. A new one is on the disk, at mode 0600, before this returns.
absl::StatusOr<SecretBytes> ReadOrCreateKeyFile(const std::string& path);

}  // namespace latte::custody

#endif  // LATTE_SERVER_CUSTODY_KEY_FILE_H_
