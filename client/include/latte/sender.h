// Encrypting to names. It needs only the realm file: no network and no certificate.
#ifndef LATTE_SENDER_H_
#define LATTE_SENDER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "latte/info.h"
#include "latte/streams.h"

namespace latte {

class Realm;

struct EncryptOptions {
  // Write age's ASCII armour.
  bool armor = false;
  // The current epoch if absent. A later one keeps the file shut until it begins.
  std::optional<uint64_t> epoch{};
};

// Immutable, thread-safe and cheap to copy. It keeps the realm file that it was made from.
class Sender {
 public:
  static constexpr size_t kMaxRecipients = 1000;

  // These check the realm file's signature. Trust in the realm comes from where you got the file,
  // or from comparing realm().fingerprint with one that you know.
  static absl::StatusOr<Sender> FromRealmFile(const std::string& path);
  static absl::StatusOr<Sender> FromRealmPem(std::string_view pem);
  // An empty `profile` means $LATTE_HOME, or else $XDG_CONFIG_HOME/latte, or else ~/.config/latte.
  static absl::StatusOr<Sender> FromProfile(const std::string& profile = "");

  RealmInfo realm() const;

  // The canonical "department/user" for a name as typed, such as "Alice@Example.com".
  absl::StatusOr<std::string> Resolve(std::string_view name) const;

  // Writes an age v1 file, in constant memory. Nothing is written if a name or option is bad.
  absl::Status Encrypt(const std::vector<std::string>& names, Source& plaintext, Sink& encrypted,
                       const EncryptOptions& options = {}) const;
  absl::StatusOr<std::string> Encrypt(const std::vector<std::string>& names,
                                      std::string_view plaintext,
                                      const EncryptOptions& options = {}) const;

 private:
  friend class Client;
  explicit Sender(const Realm& realm);
  std::shared_ptr<const Realm> realm_;
};

}  // namespace latte

#endif  // LATTE_SENDER_H_
