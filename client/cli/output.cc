#include "client/cli/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>

#include "absl/memory/memory.h"
#include "absl/status/status_macros.h"

namespace latte::cli {
namespace {

char doomed_path[PATH_MAX];

void RemoveAndDie(int signal_number) {
  unlink(doomed_path);
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void RemoveOnSignal(const std::string& path) {
  path.copy(doomed_path, sizeof(doomed_path) - 1);
  for (const int signal_number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    // One that is ignored, as under nohup, stays ignored.
    if (std::signal(signal_number, RemoveAndDie) == SIG_IGN) std::signal(signal_number, SIG_IGN);
  }
}

bool IsStandardOutput(const struct stat& file) {
  struct stat out;
  return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

// Whether `byte` would move the cursor or start an escape sequence after `previous`.
bool IsControl(uint8_t previous, uint8_t byte) {
  if (byte == '\t' || byte == '\n' || byte == '\r') return false;
  return byte < 0x20 || byte == 0x7f || (previous == 0xc2 && byte >= 0x80 && byte < 0xa0);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Output>> Output::Open(const std::optional<std::string>& path,
                                                     int mode, const Input& input) {
  std::unique_ptr<Output> output = absl::WrapUnique(new Output);
  output->name_ = "standard output";
  output->fd_ = STDOUT_FILENO;
  output->only_text_ = !path && output->is_terminal();
  const bool named = path && *path != "-";
  struct stat existing;
  const bool exists =
      (named ? stat(path->c_str(), &existing) : fstat(STDOUT_FILENO, &existing)) == 0;
  if (exists && input.Is(existing)) {
    return absl::InvalidArgumentError("the input and the output are one file; choose another name");
  }
  if (named && !(exists && IsStandardOutput(existing))) {
    output->name_ = *path;
    // Renaming over a file would ignore its write protection.
    if (exists && access(path->c_str(), W_OK) != 0) return FileError(errno, "write", *path);
    const bool is_stream = exists && !S_ISREG(existing.st_mode);
    ABSL_RETURN_IF_ERROR(is_stream ? output->OpenStream()
                                   : output->OpenFile(exists ? mode & existing.st_mode : mode));
  }
  WidenPipe(output->fd_);
  return output;
}

absl::Status Output::OpenStream() {
  fd_ = open(name_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  if (fd_ < 0) return FileError(errno, "write", name_);
  stream_ = Descriptor(fd_);
  return absl::OkStatus();
}

absl::Status Output::OpenFile(int mode) {
  // Like cp and age, this leaves it to the system when the data reaches the disk.
  ABSL_ASSIGN_OR_RETURN(AtomicFile file,
                        AtomicFile::Create(name_, {.mode = mode, .durable = false}));
  if (!file.temporary_path().empty()) RemoveOnSignal(file.temporary_path());
  fd_ = file_.emplace(std::move(file)).fd();
  return absl::OkStatus();
}

bool Output::is_terminal() const { return isatty(fd_) != 0; }

absl::Status Output::Write(std::span<const uint8_t> data) {
  const auto is_control = [this](uint8_t byte) {
    return IsControl(std::exchange(last_byte_, byte), byte);
  };
  if (only_text_ && std::ranges::any_of(data, is_control)) {
    return absl::InvalidArgumentError(
        "refusing to write binary data to a terminal; use -o FILE, or force it with -o -");
  }
  return WriteAll(fd_, data, name_);
}

absl::Status Output::Commit() { return file_ ? file_->Commit() : absl::OkStatus(); }

}  // namespace latte::cli
