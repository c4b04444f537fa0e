// Fetched keys, in memory and in a profile's keys/ folder. See docs/formats/profile.md.
#ifndef LATTE_CLIENT_SDK_KEY_CACHE_H_
#define LATTE_CLIENT_SDK_KEY_CACHE_H_

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/sdk/key_id.h"
#include "core/realm/files.h"
#include "core/schemes/latte/encryption.h"

namespace latte {

// Thread-safe, and safe beside other processes.
class KeyCache {
 public:
  static constexpr size_t kKeysInMemory = 256;

  explicit KeyCache(const std::string& profile) : folder_(profile + "/keys") {}

  // A stored key is verified before use. One that fails counts as absent, and is fetched again.
  std::optional<Decryptor> Find(const Realm& realm, const KeyId& id);

  void Remember(const KeyId& id, const Decryptor& key);
  absl::Status Store(const KeyId& id, ByteView key) const;

  // Held while fetching, so that those who need the same key at once make one request.
  [[nodiscard]] Descriptor LockForFetching(const KeyId& id,
                                           std::chrono::steady_clock::duration patience) const;

  // The stored keys, in order.
  absl::StatusOr<std::vector<KeyId>> List() const;
  // Also removes key files that are too damaged to say what they hold.
  absl::StatusOr<std::vector<KeyId>> Prune(const std::function<bool(const KeyId&)>& remove);

 private:
  std::string PathOf(const KeyId& id) const;
  absl::StatusOr<std::vector<std::string>> KeyFiles() const;

  const std::string folder_;
  std::mutex mutex_;
  // Oldest first.
  std::deque<std::pair<KeyId, Decryptor>> recent_;
};

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_KEY_CACHE_H_
