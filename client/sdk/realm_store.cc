#include "client/sdk/realm_store.h"

#include <sys/stat.h>

#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/sdk/file_lock.h"
#include "core/realm/atomic_file.h"
#include "core/realm/text.h"

namespace latte {
namespace {

constexpr std::chrono::seconds kLockPatience(10);
constexpr WriteOptions kPublicFile = {.mode = 0644};

// Empty if the file is missing.
std::string StampOf(const std::string& path) {
  struct stat file;
  if (stat(path.c_str(), &file) != 0) return "";
  return absl::StrCat(file.st_ino, " ", file.st_size, " ", file.st_ctim.tv_sec, ".",
                      file.st_ctim.tv_nsec);
}

}  // namespace

absl::StatusOr<ProfilePaths> FindProfile(const std::string& directory) {
  ProfilePaths paths = {directory};
  if (directory.empty()) {
    ABSL_ASSIGN_OR_RETURN(paths, ProfilePaths::FromEnvironment());
  }
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(paths.directory, error);
  if (error) return FileError(error.value(), "find", paths.directory);
  return ProfilePaths{absolute.string()};
}

std::string RealmStore::PathOf(const Digest& fingerprint) const {
  return absl::StrCat(folder(), "/", FormatFingerprint(fingerprint), ".pem");
}

std::optional<Realm> RealmStore::Remembered(const Digest& fingerprint) const {
  absl::StatusOr<Realm> realm = Realm::Load(PathOf(fingerprint));
  if (!realm.ok() || realm->fingerprint() != fingerprint) return std::nullopt;
  return *std::move(realm);
}

Realm RealmStore::Newest(const Realm& realm) const {
  const std::optional<Realm> known = Remembered(realm.fingerprint());
  return known && !realm.CheckSucceeds(*known).ok() ? *known : realm;
}

absl::Status RealmStore::Keep(const Realm& realm) const {
  const std::string path = PathOf(realm.fingerprint());
  if (ReadFile(path, kMaxRealmFileBytes).value_or("") == realm.pem()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(MakeDirectories(folder()));
  const Descriptor lock = LockSlot(folder(), 0, kLockPatience);
  return WriteFileAtomically(path, AsBytes(Newest(realm).pem()), kPublicFile);
}

absl::StatusOr<Realm> RealmStore::Remember(const Realm& realm) {
  Realm newest = Newest(realm);
  ABSL_RETURN_IF_ERROR(Keep(newest));
  return newest;
}

absl::StatusOr<Realm> RealmStore::CurrentLocked() {
  std::string stamp = StampOf(paths_.realm());
  if (current_ && stamp == stamp_) return *current_;
  const absl::StatusOr<Realm> loaded = Realm::Load(paths_.realm());
  stamp_ = std::move(stamp);
  if (loaded.ok()) {
    const bool older = current_ && loaded->fingerprint() == current_->fingerprint() &&
                       loaded->serial() < current_->serial();
    current_ = Newest(older ? *current_ : *loaded);
    // A profile may be read-only.
    Keep(*current_).IgnoreError();
  }
  if (current_) return *current_;
  if (!absl::IsNotFound(loaded.status())) return loaded.status();
  return absl::NotFoundError(
      absl::StrCat("the profile ", Printable(paths_.directory),
                   " has no realm.pem; set LATTE_HOME, or run `latte bootstrap`"));
}

absl::StatusOr<Realm> RealmStore::Current() {
  const std::lock_guard lock(mutex_);
  return CurrentLocked();
}

absl::StatusOr<Realm> RealmStore::Find(const Digest& fingerprint) {
  absl::StatusOr<Realm> current = Current();
  if (current.ok() && current->fingerprint() == fingerprint) return current;
  if (std::optional<Realm> known = Remembered(fingerprint)) return *std::move(known);
  return absl::NotFoundError(absl::StrCat("the profile ", Printable(paths_.directory),
                                          " has no realm with the fingerprint ",
                                          FormatFingerprint(fingerprint)));
}

absl::Status RealmStore::Install(const Realm& realm) {
  const std::lock_guard lock(mutex_);
  const absl::StatusOr<Realm> held = CurrentLocked();
  if (!held.ok() && !absl::IsNotFound(held.status())) return held.status();
  ABSL_RETURN_IF_ERROR(realm.CheckSucceeds(Newest(held.value_or(realm))));
  current_ = realm;
  ABSL_RETURN_IF_ERROR(Keep(realm));
  if (ReadFile(paths_.realm(), kMaxRealmFileBytes).value_or("") == realm.pem()) {
    return absl::OkStatus();
  }
  return WriteFileAtomically(paths_.realm(), AsBytes(realm.pem()), kPublicFile);
}

}  // namespace latte
