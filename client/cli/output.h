#ifndef LATTE_CLIENT_CLI_OUTPUT_H_
#define LATTE_CLIENT_CLI_OUTPUT_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/input.h"
#include "core/realm/atomic_file.h"
#include "latte/streams.h"

namespace latte::cli {

// Where a command writes. A regular file appears only on Commit; standard output, a pipe or a
// device gets the data as it comes.
class Output final : public Sink {
 public:
  // No path means standard output, where a terminal gets only text. "-" lifts that guard.
  // InvalidArgument if it would be `input` itself. A file is never more open than `mode`, or than
  // the one it replaces.
  static absl::StatusOr<std::unique_ptr<Output>> Open(const std::optional<std::string>& path,
                                                      int mode, const Input& input);

  absl::Status Write(std::span<const uint8_t> data) override;
  absl::Status Commit();

  bool is_terminal() const;
  bool takes_only_text() const { return only_text_; }

 private:
  Output() = default;
  absl::Status OpenStream();
  absl::Status OpenFile(int mode);

  std::string name_;
  int fd_ = -1;
  Descriptor stream_;
  std::optional<AtomicFile> file_;
  bool only_text_ = false;
  uint8_t last_byte_ = 0;
};

}  // namespace latte::cli

#endif  // LATTE_CLIENT_CLI_OUTPUT_H_
