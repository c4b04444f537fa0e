#ifndef LATTE_CORE_SCHEMES_LATTE_PUBLIC_KEY_H_
#define LATTE_CORE_SCHEMES_LATTE_PUBLIC_KEY_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/bytes.h"
#include "core/schemes/latte/parameters.h"

namespace latte {

// A realm's polynomials h and b. Immutable and cheap to copy.
class PublicKey {
 public:
  struct Values;

  // DataLoss unless `encoded` is the one encoding of a key of `set`.
  static absl::StatusOr<PublicKey> Parse(const ParameterSet& set, ByteView encoded);
  explicit PublicKey(std::shared_ptr<const Values> values) : values_(std::move(values)) {}

  const ParameterSet& set() const;
  ByteView encoded() const;
  const Values& values() const { return *values_; }

 private:
  std::shared_ptr<const Values> values_;
};

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_LATTE_PUBLIC_KEY_H_
