#ifndef LATTE_CORE_BASE_RANDOM_H_
#define LATTE_CORE_BASE_RANDOM_H_

#include <cstdint>
#include <memory>
#include <span>

#include "core/base/hash.h"

namespace latte {

// Fills `out` from the operating system, with no state in this process that a fork or a
// snapshot could copy.
void SystemRandom(std::span<uint8_t> out);

// The AES-256-CTR key stream under a 32-byte key and a 12-byte nonce, with a 4-byte big-endian
// block counter from 0. Not thread-safe.
class RandomStream {
 public:
  static RandomStream FromSystem();
  // Ends `hash`, and takes the key and nonce from its first 44 bytes.
  static RandomStream FromHash(LabelledHash& hash);

  RandomStream(RandomStream&&) noexcept;
  RandomStream& operator=(RandomStream&&) noexcept;
  ~RandomStream();

  // Fastest when asked for hundreds of bytes at a time.
  void Fill(void* out, size_t size);
  uint64_t Next64();

 private:
  struct State;
  explicit RandomStream(ByteView seed);
  std::unique_ptr<State> state_;
};

}  // namespace latte

#endif  // LATTE_CORE_BASE_RANDOM_H_
