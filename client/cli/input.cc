#include "client/cli/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "absl/memory/memory.h"
#include "absl/status/status_macros.h"

namespace latte::cli {

absl::StatusOr<std::unique_ptr<Input>> Input::Open(const std::string& path) {
  std::unique_ptr<Input> input = absl::WrapUnique(new Input);
  input->name_ = "standard input";
  input->fd_ = STDIN_FILENO;
  if (path != "-") {
    ABSL_ASSIGN_OR_RETURN(input->owned_, OpenForReading(path));
    input->name_ = path;
    input->fd_ = input->owned_.get();
  }
  if (fstat(input->fd_, &input->status_) != 0) return FileError(errno, "read", input->name_);
  WidenPipe(input->fd_);
  return input;
}

absl::StatusOr<size_t> Input::Read(std::span<uint8_t> out) {
  ABSL_ASSIGN_OR_RETURN(const size_t count, ReadSome(fd_, out, name_));
  if (progress_) progress_->Advance(count);
  return count;
}

bool Input::Is(const struct stat& file) const {
  return S_ISREG(file.st_mode) && file.st_dev == status_.st_dev && file.st_ino == status_.st_ino;
}

void Input::ShowProgress(std::string label) {
  if (isatty(fd_)) return;
  progress_.emplace(std::move(label), S_ISREG(status_.st_mode) ? status_.st_size : 0);
}

void WidenPipe(int fd) { fcntl(fd, F_SETPIPE_SZ, 1 << 20); }

}  // namespace latte::cli
