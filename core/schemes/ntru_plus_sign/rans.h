// Range asymmetric numeral systems, for small public integers. The state stays in [2^23, 2^31)
// and moves a byte at a time, which makes coding a bijection: a stream that starts in that range
// and ends at its bottom is the only encoding of its symbols.
#ifndef LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_RANS_H_
#define LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_RANS_H_

#include "core/base/bytes.h"
#include "core/ring/polynomial.h"
#include "core/schemes/ntru_plus_sign/parameters.h"

namespace latte::ntru_plus_sign {

// Symbols come out in the reverse of the order in which they went in.
class RansEncoder {
 public:
  RansEncoder();

  // Puts `symbols` before all earlier ones. False if one of them has no frequency.
  [[nodiscard]] bool Prepend(const Frequencies& frequencies, PolynomialView symbols);
  Bytes Finish() &&;

 private:
  uint32_t state_;
  Bytes reversed_;
};

class RansDecoder {
 public:
  explicit RansDecoder(ByteView stream);

  // The next symbols. They mean nothing unless Finished() holds in the end.
  Polynomial Read(const Frequencies& frequencies, size_t count);
  // Whether the stream was exactly the encoding of what was read, followed by zeros.
  bool Finished() const;

 private:
  ByteView stream_;
  // It may pass the end of the stream, where bytes read as zero.
  size_t position_ = 0;
  uint32_t state_ = 0;
  bool started_in_range_;
};

}  // namespace latte::ntru_plus_sign

#endif  // LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_RANS_H_
