#include "client/sdk/key_cache.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/sdk/file_lock.h"
#include "core/realm/atomic_file.h"

namespace latte {
namespace {

constexpr std::string_view kMagic = "latte-key/v1 ";
// A later format gets another extension, so that this release leaves its files alone.
constexpr std::string_view kExtension = ".key";
constexpr size_t kMaxKeyFileBytes = 1 << 20;

struct KeyFile {
  KeyId id;
  SecretBytes key;
};

std::string NameOf(const KeyId& id) { return absl::StrJoin(id.ToWords(), " "); }

Digest HashOf(const KeyId& id) {
  return LabelledHash("latte/v1/key-cache").Add(NameOf(id)).Finish();
}

absl::StatusOr<KeyFile> ReadKeyFile(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const SecretBytes contents, ReadSecretFile(path, kMaxKeyFileBytes));
  const size_t line_end = AsText(contents).find('\n');
  std::string_view line = AsText(contents).substr(0, line_end);
  std::optional<KeyId> id;
  if (line_end != std::string_view::npos && absl::ConsumePrefix(&line, kMagic)) {
    id = KeyId::FromWords(std::vector<std::string>(absl::StrSplit(line, absl::MaxSplits(' ', 4))));
  }
  if (!id) return absl::DataLossError("not a key file");
  return KeyFile{*std::move(id), SecretBytes(contents.begin() + line_end + 1, contents.end())};
}

}  // namespace

std::string KeyCache::PathOf(const KeyId& id) const {
  return absl::StrCat(folder_, "/", absl::BytesToHexString(AsText(HashOf(id))), kExtension);
}

std::optional<Decryptor> KeyCache::Find(const Realm& realm, const KeyId& id) {
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [known, key] : recent_) {
      if (known == id) return key;
    }
  }
  const absl::StatusOr<KeyFile> file = ReadKeyFile(PathOf(id));
  if (!file.ok()) return std::nullopt;
  const absl::StatusOr<Decryptor> key =
      Decryptor::Create(realm.public_key(), id.IdentityIn(realm), file->key);
  if (!key.ok()) return std::nullopt;
  Remember(id, *key);
  return *key;
}

void KeyCache::Remember(const KeyId& id, const Decryptor& key) {
  const std::lock_guard lock(mutex_);
  std::erase_if(recent_, [&](const auto& entry) { return entry.first == id; });
  if (recent_.size() == kKeysInMemory) recent_.pop_front();
  recent_.emplace_back(id, key);
}

absl::Status KeyCache::Store(const KeyId& id, ByteView key) const {
  ABSL_RETURN_IF_ERROR(MakeDirectories(folder_));
  ABSL_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(PathOf(id), {.mode = 0600}));
  ABSL_RETURN_IF_ERROR(file.Write(AsBytes(absl::StrCat(kMagic, NameOf(id), "\n"))));
  ABSL_RETURN_IF_ERROR(file.Write(key));
  return file.Commit();
}

Descriptor KeyCache::LockForFetching(const KeyId& id,
                                     std::chrono::steady_clock::duration patience) const {
  const Digest hash = HashOf(id);
  return LockSlot(folder_, hash[0] << 16 | hash[1] << 8 | hash[2], patience);
}

absl::StatusOr<std::vector<std::string>> KeyCache::KeyFiles() const {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == kExtension) paths.push_back(entry->path().string());
  }
  if (error && error.value() != ENOENT) return FileError(error.value(), "list", folder_);
  return paths;
}

absl::StatusOr<std::vector<KeyId>> KeyCache::List() const {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> paths, KeyFiles());
  std::vector<KeyId> ids;
  for (const std::string& path : paths) {
    if (const absl::StatusOr<KeyFile> file = ReadKeyFile(path); file.ok()) ids.push_back(file->id);
  }
  std::ranges::sort(ids);
  return ids;
}

absl::StatusOr<std::vector<KeyId>> KeyCache::Prune(
    const std::function<bool(const KeyId&)>& remove) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> paths, KeyFiles());
  std::vector<KeyId> removed;
  for (const std::string& path : paths) {
    const absl::StatusOr<KeyFile> file = ReadKeyFile(path);
    if (absl::IsNotFound(file.status())) continue;
    if (!file.ok() && !absl::IsDataLoss(file.status())) return file.status();
    if (file.ok() && !remove(file->id)) continue;
    if (unlink(path.c_str()) != 0 && errno != ENOENT) return FileError(errno, "remove", path);
    if (file.ok()) removed.push_back(file->id);
  }
  std::ranges::sort(removed);
  const std::lock_guard lock(mutex_);
  recent_.clear();
  return removed;
}

}  // namespace latte
