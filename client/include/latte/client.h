// Fetching keys and decrypting, as the holder of a profile: a folder with ca.pem, cert.pem,
// key.pem and realm.pem.
#ifndef LATTE_CLIENT_H_
#define LATTE_CLIENT_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "latte/info.h"
#include "latte/sender.h"
#include "latte/streams.h"

namespace latte {

struct Profile;

struct ClientOptions {
  // Empty means $LATTE_HOME, or else $XDG_CONFIG_HOME/latte, or else ~/.config/latte.
  std::string profile{};
  // The deadline for all that one call asks of servers, retries included. A batch gets this long
  // for every 512 keys.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // Keep fetched keys in the profile. Otherwise only the latest 256 are kept, in memory.
  bool store_keys = true;
  // Told of trouble that did not stop a call, such as a cache that cannot be written.
  std::function<void(std::string_view)> warn{};
};

struct BootstrapOptions {
  // "host:port" of any of the realm's servers.
  std::string server;
  // From a channel that you trust. The server's word is not taken for it.
  std::string fingerprint;
  // Copied into the profile. Leave empty those that it already has.
  std::string ca_file{};
  std::string certificate_file{};
  std::string key_file{};
};

struct KeyRequest {
  // Empty means the certificate holder's name, which must then be unambiguous.
  std::string name{};
  // The current ones if absent.
  std::optional<uint64_t> epoch{};
  std::optional<uint64_t> generation{};
  // Asks under the recovery role, for anyone's key. It goes into the audit log.
  std::string recovery_reason{};
};

// A verified key.
struct UserKey {
  KeyInfo info;
  // Whether it is now in the profile's cache.
  bool stored = false;
  // Wiped when its last owner lets go.
  std::shared_ptr<const std::vector<uint8_t>> secret;
};

struct DecryptOptions {
  // Use only this recipient's stanza. Empty means whichever the certificate entitles you to.
  std::string name{};
  // Fetches a recipient's key under the recovery role. It is used once and not kept.
  std::string recovery_reason{};
};

// How one key manager sees the certificate.
struct CallerInfo {
  // Empty for the root.
  std::string department;
  std::vector<std::string> sans;
  std::vector<std::string> roles;
  // The names whose keys the caller may fetch there.
  std::vector<std::string> names;
};

// Thread-safe and cheap to copy; processes may share a profile. It connects when first needed,
// retries with jittered backoff, fails over between replicas, and picks up a renewed certificate
// and a newer realm file by itself. Do not use one across fork().
class Client {
 public:
  static constexpr size_t kMaxBatch = 4096;

  static absl::StatusOr<Client> Open(ClientOptions options = {});
  // Fetches the realm file with this fingerprint and pins it in the profile, which it creates.
  static absl::StatusOr<Client> Bootstrap(const BootstrapOptions& bootstrap,
                                          ClientOptions options = {});

  // Finds the caller's stanza, and fetches its key unless it is cached. Only authenticated data
  // is written, but after an error what was written is incomplete and must be discarded.
  absl::Status Decrypt(Source& encrypted, Sink& plaintext,
                       const DecryptOptions& options = {}) const;
  absl::StatusOr<std::string> Decrypt(std::string_view encrypted,
                                      const DecryptOptions& options = {}) const;

  // Always asks a key manager, then verifies and caches the key.
  absl::StatusOr<UserKey> Extract(const KeyRequest& request = {}) const;
  // The same for up to kMaxBatch keys, with one result for each request, in order.
  absl::StatusOr<std::vector<absl::StatusOr<UserKey>>> ExtractBatch(
      const std::vector<KeyRequest>& requests) const;

  // The keys in the profile's cache, by name and epoch.
  absl::StatusOr<std::vector<KeyInfo>> ListKeys() const;
  // Removes the cached keys that `remove` picks, and any damaged ones. Returns those it picked.
  absl::StatusOr<std::vector<KeyInfo>> PruneKeys(
      const std::function<bool(const KeyInfo&)>& remove) const;

  // Asks the managers of the certificate's mail domains, or all of them if there is none.
  absl::StatusOr<std::vector<CallerInfo>> WhoAmI() const;

  // Encrypts under the newest realm file that the profile has now.
  Sender sender() const;
  RealmInfo realm() const { return sender().realm(); }
  // Asks the key managers for their realm files, and keeps the newest. An error if none answers,
  // or if all of those that do have an older file than the profile's.
  absl::StatusOr<RealmInfo> RefreshRealm() const;
  // Takes a realm file that came another way. Refuses another realm's, and a rollback.
  absl::StatusOr<RealmInfo> InstallRealm(std::string_view pem) const;

 private:
  explicit Client(std::shared_ptr<Profile> profile) : profile_(std::move(profile)) {}
  std::shared_ptr<Profile> profile_;
};

}  // namespace latte

#endif  // LATTE_CLIENT_H_
