// Where streamed data comes from and goes. The SDK calls both only on the thread that called it,
// stops at their first error, and returns that error.
#ifndef LATTE_STREAMS_H_
#define LATTE_STREAMS_H_

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <span>

#include "absl/status/statusor.h"

namespace latte {

class Source {
 public:
  virtual ~Source() = default;
  // Fills some or all of `out`, and returns how many bytes. 0 means the end.
  virtual absl::StatusOr<size_t> Read(std::span<uint8_t> out) = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;
  // Takes all of `data`.
  virtual absl::Status Write(std::span<const uint8_t> data) = 0;
};

// Both borrow a stream, which must be open in binary mode.
class IstreamSource final : public Source {
 public:
  explicit IstreamSource(std::istream& stream) : stream_(stream) {}
  absl::StatusOr<size_t> Read(std::span<uint8_t> out) override;

 private:
  std::istream& stream_;
};

class OstreamSink final : public Sink {
 public:
  explicit OstreamSink(std::ostream& stream) : stream_(stream) {}
  // Flushes, so that success means that the stream's destination has the data.
  absl::Status Write(std::span<const uint8_t> data) override;

 private:
  std::ostream& stream_;
};

}  // namespace latte

#endif  // LATTE_STREAMS_H_
