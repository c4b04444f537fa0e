#include "core/realm/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"

namespace latte {
namespace {

absl::StatusCode CodeOf(int error_number) {
  switch (error_number) {
    case ENOENT:
      return absl::StatusCode::kNotFound;
    case EEXIST:
      return absl::StatusCode::kAlreadyExists;
    case EACCES:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
    case EPERM:
    case EROFS:
      return absl::StatusCode::kInvalidArgument;
    default:
      return absl::StatusCode::kInternal;
  }
}

// Whether to repeat the call that just failed. An inherited descriptor may be non-blocking.
bool WaitToRetry(int fd, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd request = {.fd = fd, .events = event, .revents = 0};
  return poll(&request, 1, -1) >= 0 || errno == EINTR;
}

}  // namespace

absl::Status FileError(int error_number, std::string_view action, std::string_view path) {
  return absl::Status(CodeOf(error_number),
                      absl::StrCat("cannot ", action, " ", Printable(path), ": ",
                                   std::generic_category().message(error_number)));
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

absl::StatusOr<Descriptor> OpenForReading(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (fd < 0) return FileError(errno, "read", path);
  return Descriptor(fd);
}

absl::StatusOr<size_t> ReadSome(int fd, std::span<uint8_t> out, std::string_view path) {
  while (true) {
    const ssize_t count = read(fd, out.data(), out.size());
    if (count >= 0) return static_cast<size_t>(count);
    if (!WaitToRetry(fd, POLLIN)) return FileError(errno, "read", path);
  }
}

absl::Status WriteAll(int fd, ByteView data, std::string_view path) {
  while (!data.empty()) {
    const ssize_t count = write(fd, data.data(), data.size());
    if (count >= 0) {
      data = data.subspan(count);
    } else if (!WaitToRetry(fd, POLLOUT)) {
      return FileError(errno, "write", path);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<SecretBytes> ReadSecretFile(const std::string& path, size_t max_bytes) {
  ABSL_ASSIGN_OR_RETURN(const Descriptor file, OpenForReading(path));
  SecretBytes contents;
  size_t size = 0;
  while (size <= max_bytes) {
    if (size == contents.size()) contents.resize(std::min(2 * size + 16383, max_bytes) + 1);
    ABSL_ASSIGN_OR_RETURN(const size_t count,
                          ReadSome(file.get(), std::span(contents).subspan(size), path));
    if (count == 0) {
      contents.resize(size);
      return contents;
    }
    size += count;
  }
  return absl::InvalidArgumentError(absl::StrCat(Printable(path), " is over the limit of ",
                                                 max_bytes, " bytes; is it the right file?"));
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  ABSL_ASSIGN_OR_RETURN(const SecretBytes contents, ReadSecretFile(path, max_bytes));
  return std::string(AsText(contents));
}

bool FileExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

absl::Status MakeDirectories(const std::string& path, int mode) {
  size_t end = 0;
  do {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    if (mkdir(folder.c_str(), mode) == 0) continue;
    const int error_number = errno;
    struct stat found;
    if (stat(folder.c_str(), &found) != 0 || !S_ISDIR(found.st_mode)) {
      return FileError(error_number, "create the folder", folder);
    }
  } while (end != std::string::npos);
  return absl::OkStatus();
}

}  // namespace latte
