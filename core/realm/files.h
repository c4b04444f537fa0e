// Reading files, with a limit on their size. Every error names the path.
#ifndef LATTE_CORE_REALM_FILES_H_
#define LATTE_CORE_REALM_FILES_H_

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/bytes.h"
#include "core/base/secret.h"

namespace latte {

// "cannot ACTION PATH: reason". A path that is missing, taken or unusable is the user's input
// (NotFound, AlreadyExists, InvalidArgument); the rest, such as a full disk, are Internal.
absl::Status FileError(int error_number, std::string_view action, std::string_view path);

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

absl::StatusOr<Descriptor> OpenForReading(const std::string& path);

// One read, retried after a signal. 0 means the end. `path` is only for messages.
absl::StatusOr<size_t> ReadSome(int fd, std::span<uint8_t> out, std::string_view path);
absl::Status WriteAll(int fd, ByteView data, std::string_view path);

// InvalidArgument for a file of more than `max_bytes`. Pipes work too.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes);
absl::StatusOr<SecretBytes> ReadSecretFile(const std::string& path, size_t max_bytes);

bool FileExists(const std::string& path);

// Creates the folder and its missing parents, each with `mode` less the umask.
absl::Status MakeDirectories(const std::string& path, int mode = 0700);

}  // namespace latte

#endif  // LATTE_CORE_REALM_FILES_H_
