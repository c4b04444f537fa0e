#ifndef LATTE_CORE_BASE_KECCAK_SHAKE_H_
#define LATTE_CORE_BASE_KECCAK_SHAKE_H_

#include <array>
#include <cstdint>
#include <span>

#include "core/base/bytes.h"

namespace latte {

// SHAKE256 (FIPS 202), which Falcon needs and BoringSSL does not export. It is for public data:
// nothing is wiped.
class Shake256 {
 public:
  // The bytes that one permutation absorbs or yields.
  static constexpr size_t kRate = 136;

  // All input comes before the first Squeeze.
  Shake256& Absorb(ByteView input);
  // The next bytes of the output.
  void Squeeze(std::span<uint8_t> out);

 private:
  uint8_t* bytes() { return reinterpret_cast<uint8_t*>(state_.data()); }
  void NextBlock();

  std::array<uint64_t, 25> state_{};
  size_t position_ = 0;
  bool squeezing_ = false;
};

}  // namespace latte

#endif  // LATTE_CORE_BASE_KECCAK_SHAKE_H_
