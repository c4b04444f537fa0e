#ifndef LATTE_CLIENT_CLI_INPUT_H_
#define LATTE_CLIENT_CLI_INPUT_H_

#include <sys/stat.h>

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/progress.h"
#include "core/realm/files.h"
#include "latte/streams.h"

namespace latte::cli {

// The file that a command reads, or standard input for "-".
class Input final : public Source {
 public:
  static absl::StatusOr<std::unique_ptr<Input>> Open(const std::string& path);

  absl::StatusOr<size_t> Read(std::span<uint8_t> out) override;

  // Whether it is that very regular file.
  bool Is(const struct stat& file) const;
  void ShowProgress(std::string label);

 private:
  Input() = default;

  std::string name_;
  Descriptor owned_;
  int fd_ = -1;
  struct stat status_{};
  std::optional<ProgressBar> progress_;
};

// Fewer, larger transfers through a pipe. Anything else is left as it is.
void WidenPipe(int fd);

}  // namespace latte::cli

#endif  // LATTE_CLIENT_CLI_INPUT_H_
