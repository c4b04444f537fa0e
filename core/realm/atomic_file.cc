#include "core/realm/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/random.h"
#include "core/realm/text.h"

namespace latte {
namespace {

// The only way for a user without privileges to name an O_TMPFILE file.
constexpr char kOwnDescriptors[] = "/proc/self/fd/";

std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

std::string HiddenNameBeside(const std::string& path) {
  std::array<uint8_t, 8> random;
  SystemRandom(random);
  return absl::StrCat(FolderOf(path), ".latte-", absl::BytesToHexString(AsText(random)), ".tmp");
}

std::string FollowLink(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_symlink(path, error)) return path;
  const std::filesystem::path target = std::filesystem::canonical(path, error);
  return error ? path : target.string();
}

// Returns 0, or -1 with errno set. Some file systems have no hard links, others no such rename.
int RenameWithoutReplacing(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno == EEXIST || link(from.c_str(), to.c_str()) != 0) return -1;
  return unlink(from.c_str());
}

absl::Status SyncFolder(const std::string& folder) {
  ABSL_ASSIGN_OR_RETURN(const Descriptor handle, OpenForReading(folder));
  // EINVAL: this file system does not sync folders.
  if (fsync(handle.get()) != 0 && errno != EINVAL) return FileError(errno, "sync", folder);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AtomicFile> AtomicFile::Create(const std::string& path, WriteOptions options) {
  if (path.empty()) return absl::InvalidArgumentError("the name of the file to write is empty");
  struct stat existing;
  if (stat(path.c_str(), &existing) == 0) {
    if (!options.replace) return FileError(EEXIST, "create", path);
    if (!S_ISREG(existing.st_mode)) {
      return absl::InvalidArgumentError(
          absl::StrCat("cannot write ", Printable(path), ": it is not a regular file"));
    }
  } else if (errno != ENOENT) {
    return FileError(errno, "write", path);
  }
  AtomicFile file(FollowLink(path), options);
  ABSL_RETURN_IF_ERROR(file.Open());
  return file;
}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : path_(std::move(other.path_)),
      options_(other.options_),
      file_(std::move(other.file_)),
      temporary_path_(std::exchange(other.temporary_path_, "")) {}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

absl::Status AtomicFile::Open() {
  constexpr int kFlags = O_WRONLY | O_CLOEXEC;
  if (FileExists(kOwnDescriptors)) {
    file_ = Descriptor(open(FolderOf(path_).c_str(), O_TMPFILE | kFlags, options_.mode));
    if (fd() >= 0) return absl::OkStatus();
  }
  std::string hidden = HiddenNameBeside(path_);
  const int opened = open(hidden.c_str(), O_CREAT | O_EXCL | kFlags, options_.mode);
  if (opened < 0) return FileError(errno, "write", path_);
  file_ = Descriptor(opened);
  temporary_path_ = std::move(hidden);
  return absl::OkStatus();
}

absl::Status AtomicFile::Publish() {
  if (temporary_path_.empty()) {
    const std::string self = absl::StrCat(kOwnDescriptors, fd());
    const auto link_as = [&](const std::string& name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(path_)) return absl::OkStatus();
    if (errno != EEXIST || !options_.replace) return FileError(errno, "create", path_);
    // A link cannot replace a file; a rename can.
    std::string hidden = HiddenNameBeside(path_);
    if (!link_as(hidden)) return FileError(errno, "write", path_);
    temporary_path_ = std::move(hidden);
  } else if (close(dup(fd())) != 0) {
    // Network file systems report failed writes when a descriptor is closed.
    return FileError(errno, "write", path_);
  }
  const int result = options_.replace ? rename(temporary_path_.c_str(), path_.c_str())
                                      : RenameWithoutReplacing(temporary_path_, path_);
  if (result != 0) return FileError(errno, "create", path_);
  temporary_path_.clear();
  return absl::OkStatus();
}

absl::Status AtomicFile::Commit() {
  if (options_.durable && fsync(fd()) != 0) return FileError(errno, "write", path_);
  ABSL_RETURN_IF_ERROR(Publish());
  return options_.durable ? SyncFolder(FolderOf(path_)) : absl::OkStatus();
}

absl::Status WriteFileAtomically(const std::string& path, ByteView contents, WriteOptions options) {
  ABSL_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path, options));
  ABSL_RETURN_IF_ERROR(file.Write(contents));
  return file.Commit();
}

}  // namespace latte
