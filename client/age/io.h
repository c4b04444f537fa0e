// Sources and sinks over memory and file descriptors, and buffering for parsers.
#ifndef LATTE_CLIENT_AGE_IO_H_
#define LATTE_CLIENT_AGE_IO_H_

#include <optional>
#include <string>
#include <string_view>

#include "core/base/bytes.h"
#include "core/base/secret.h"
#include "latte/streams.h"

namespace latte {

// These two borrow their text.
class StringSource final : public Source {
 public:
  explicit StringSource(std::string_view text) : rest_(text) {}
  absl::StatusOr<size_t> Read(std::span<uint8_t> out) override;

 private:
  std::string_view rest_;
};

class StringSink final : public Sink {
 public:
  explicit StringSink(std::string& text) : text_(text) {}
  absl::Status Write(ByteView data) override;

 private:
  std::string& text_;
};

// Borrows the descriptor. `name` is for messages.
class DescriptorStream final : public Source, public Sink {
 public:
  DescriptorStream(int fd, std::string name) : fd_(fd), name_(std::move(name)) {}
  absl::StatusOr<size_t> Read(std::span<uint8_t> out) override;
  absl::Status Write(ByteView data) override;

 private:
  int fd_;
  std::string name_;
};

// A view that it returns lasts until the next call. It never reads on after the source's end.
class BufferedReader {
 public:
  static constexpr size_t kCapacity = 64 * 1024;

  explicit BufferedReader(Source& source) : source_(source), buffer_(kCapacity) {}

  // The next `size` bytes (at most kCapacity), or fewer at the end, without consuming them.
  absl::StatusOr<std::string_view> Peek(size_t size);
  // What has been read ahead, and a way to consume some of it.
  std::string_view buffered() const { return AsText(buffer_).substr(begin_, end_ - begin_); }
  void Skip(size_t size) { begin_ += size; }

  // The next line without its "\n". Nothing, and nothing consumed, if the data ends first or the
  // line is longer than `max_length`, which is under kCapacity.
  absl::StatusOr<std::optional<std::string_view>> ReadLine(size_t max_length);

  // Fills `out`, unless the data ends first. Returns how many bytes.
  absl::StatusOr<size_t> ReadFully(std::span<uint8_t> out);

 private:
  absl::StatusOr<size_t> ReadSource(std::span<uint8_t> out);

  Source& source_;
  SecretBytes buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool source_ended_ = false;
};

}  // namespace latte

#endif  // LATTE_CLIENT_AGE_IO_H_
