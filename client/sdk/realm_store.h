// The realm files of a profile. realm.pem says which realm is current; realms/FINGERPRINT.pem
// keeps the newest file seen of each, so that putting an old realm.pem back changes nothing.
#ifndef LATTE_CLIENT_SDK_REALM_STORE_H_
#define LATTE_CLIENT_SDK_REALM_STORE_H_

#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/realm/program.h"
#include "core/realm/realm.h"

namespace latte {

// `directory` made absolute, or the environment's profile if it is empty.
absl::StatusOr<ProfilePaths> FindProfile(const std::string& directory);

// Thread-safe, and safe beside other processes.
class RealmStore {
 public:
  explicit RealmStore(ProfilePaths paths) : paths_(std::move(paths)) {}

  // Notices when realm.pem changes. Once it has succeeded, it keeps the last good file.
  absl::StatusOr<Realm> Current();

  // The current realm or a remembered one. NotFound for any other.
  absl::StatusOr<Realm> Find(const Digest& fingerprint);

  // Keeps `realm` for Find, unless a newer file of it is known. Returns the newer of the two.
  absl::StatusOr<Realm> Remember(const Realm& realm);

  // Replaces the current file, or becomes the first. Refuses another realm and a rollback. If only
  // the writing fails, this object uses the new file all the same.
  absl::Status Install(const Realm& realm);

 private:
  std::string folder() const { return paths_.directory + "/realms"; }
  std::string PathOf(const Digest& fingerprint) const;
  std::optional<Realm> Remembered(const Digest& fingerprint) const;
  Realm Newest(const Realm& realm) const;
  absl::Status Keep(const Realm& realm) const;
  absl::StatusOr<Realm> CurrentLocked();

  const ProfilePaths paths_;
  std::mutex mutex_;
  std::optional<Realm> current_;
  // Identifies the version of realm.pem that was last read.
  std::string stamp_;
};

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_REALM_STORE_H_
