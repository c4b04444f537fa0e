#ifndef LATTE_CORE_SCHEMES_SIGNATURE_SIGNING_KEY_H_
#define LATTE_CORE_SCHEMES_SIGNATURE_SIGNING_KEY_H_

#include "core/base/bytes.h"

namespace latte {

// One scheme's secret key, expanded for signing. Immutable and thread-safe.
class SigningKey {
 public:
  virtual ~SigningKey() = default;
  virtual ByteView public_key() const = 0;
  virtual Bytes Sign(ByteView message) const = 0;
};

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_SIGNATURE_SIGNING_KEY_H_
