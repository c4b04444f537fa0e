#ifndef LATTE_CORE_BASE_HASH_H_
#define LATTE_CORE_BASE_HASH_H_

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "core/base/bytes.h"

namespace latte {

using Digest = std::array<uint8_t, 32>;

// SHA-512 over a list of fields, of which the first is a label that names the purpose. Each field
// is preceded by its length (8 bytes, big-endian), so no two lists hash the same bytes.
class LabelledHash {
 public:
  explicit LabelledHash(std::string_view label);
  ~LabelledHash();

  LabelledHash& Add(ByteView field);
  LabelledHash& Add(std::string_view field) { return Add(AsBytes(field)); }
  // A field of 8 bytes, big-endian.
  LabelledHash& AddNumber(uint64_t number);

  // Each ends the hash and gives a prefix of it, of at most 64 bytes.
  void FinishInto(std::span<uint8_t> out);
  Digest Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace latte

#endif  // LATTE_CORE_BASE_HASH_H_
