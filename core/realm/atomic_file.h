// Writing a file so that it appears whole or not at all.
#ifndef LATTE_CORE_REALM_ATOMIC_FILE_H_
#define LATTE_CORE_REALM_ATOMIC_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/base/bytes.h"
#include "core/realm/files.h"

namespace latte {

struct WriteOptions {
  // Less the umask.
  int mode = 0600;
  // If false, an existing file is kept and the result is AlreadyExists.
  bool replace = true;
  // Whether the file and its name are on the disk before the commit returns.
  bool durable = true;
};

// Until Commit the file has no name, so not even SIGKILL leaves a part behind. Where the file
// system lacks O_TMPFILE it has a hidden name, which the destructor removes. A symbolic link at
// the path is followed. Not thread-safe.
class AtomicFile {
 public:
  static absl::StatusOr<AtomicFile> Create(const std::string& path, WriteOptions options = {});
  AtomicFile(AtomicFile&& other) noexcept;
  ~AtomicFile();

  absl::Status Write(ByteView data) { return WriteAll(fd(), data, path_); }
  // Call once, and only if every write succeeded.
  absl::Status Commit();

  int fd() const { return file_.get(); }
  // The hidden name, or empty: what a signal handler should remove.
  const std::string& temporary_path() const { return temporary_path_; }

 private:
  AtomicFile(std::string path, WriteOptions options) : path_(std::move(path)), options_(options) {}
  absl::Status Open();
  absl::Status Publish();

  std::string path_;
  WriteOptions options_;
  Descriptor file_;
  std::string temporary_path_;
};

absl::Status WriteFileAtomically(const std::string& path, ByteView contents,
                                 WriteOptions options = {});

}  // namespace latte

#endif  // LATTE_CORE_REALM_ATOMIC_FILE_H_
