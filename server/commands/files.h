// The PEM files that commands read and write.
#ifndef LATTE_SERVER_COMMANDS_FILES_H_
#define LATTE_SERVER_COMMANDS_FILES_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/command_line/command.h"
#include "core/realm/atomic_file.h"
#include "core/realm/realm.h"

namespace latte {

Option OutputOption(std::string help, Option::Kind kind = Option::kOptional);

// Where --output goes, if it was given. Open it before acting, so that a bad path changes nothing.
class Output {
 public:
  // It replaces only a file that starts with a PEM block with this `label`.
  static absl::StatusOr<Output> Open(const Arguments& arguments, std::string_view label);
  absl::Status Write(std::string_view pem);

 private:
  std::optional<AtomicFile> file_;
};

// "realm example.com: fingerprint ..., serial ..., valid until ...".
std::string Summarize(const Realm& realm);

// Only the certificates of `file`, as PEM: a key beside them must not be sent anywhere.
absl::StatusOr<std::string> ReadCertificatePem(const std::string& file);

}  // namespace latte

#endif  // LATTE_SERVER_COMMANDS_FILES_H_
