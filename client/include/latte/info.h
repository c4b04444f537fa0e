// Plain descriptions of realms, keys and encrypted files. None holds a secret.
#ifndef LATTE_INFO_H_
#define LATTE_INFO_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "latte/streams.h"

namespace latte {

struct ManagerInfo {
  // Empty for the root.
  std::string department;
  uint64_t generation = 0;
  std::vector<std::string> addresses;
  std::vector<std::string> mail_domains;
};

struct RealmInfo {
  std::string name;
  // 64 hexadecimal digits.
  std::string fingerprint;
  std::string parameter_set;
  std::string signature_scheme;
  uint64_t serial = 0;
  // An epoch starts at its number times this length, in Unix time.
  std::chrono::seconds epoch_length{};
  std::chrono::sys_seconds expires_at;
  std::vector<ManagerInfo> managers;
};

// Names one user key.
struct KeyInfo {
  // The realm's fingerprint.
  std::string realm;
  // "department/user", or "/user" for the root's user.
  std::string name;
  // The department's; 0 for the root.
  uint64_t generation = 0;
  uint64_t epoch = 0;

  bool operator==(const KeyInfo&) const = default;
};

struct FileInfo {
  bool armored = false;
  // The keys that open the file.
  std::vector<KeyInfo> recipients;
  // The types of the file's other age stanzas, such as "X25519".
  std::vector<std::string> other_stanzas;
};

// Reads an encrypted file's header. Without a key, nothing in it can be authenticated.
absl::StatusOr<FileInfo> Inspect(Source& encrypted);

}  // namespace latte

#endif  // LATTE_INFO_H_
