#include "latte/streams.h"

#include <istream>
#include <ostream>

namespace latte {

absl::StatusOr<size_t> IstreamSource::Read(std::span<uint8_t> out) {
  stream_.read(reinterpret_cast<char*>(out.data()), static_cast<std::streamsize>(out.size()));
  // A stream that never opened fails without reaching its end. It must not pass for an empty one.
  if (stream_.bad() || (stream_.fail() && !stream_.eof())) {
    return absl::InvalidArgumentError("cannot read the input stream");
  }
  return static_cast<size_t>(stream_.gcount());
}

absl::Status OstreamSink::Write(std::span<const uint8_t> data) {
  stream_.write(reinterpret_cast<const char*>(data.data()),
                static_cast<std::streamsize>(data.size()));
  return stream_.flush() ? absl::OkStatus() : absl::UnknownError("cannot write the output stream");
}

}  // namespace latte
