// Public keys and signatures as bytes. Each has one encoding, and decoders refuse any other.
#ifndef LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_ENCODING_H_
#define LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_ENCODING_H_

#include <optional>

#include "core/base/hash.h"
#include "core/ring/polynomial.h"
#include "core/schemes/ntru_plus_sign/parameters.h"

namespace latte::ntru_plus_sign {

// From and to the centred coefficients of a.
Bytes EncodePublicKey(const Parameters& set, PolynomialView a);
std::optional<Polynomial> DecodePublicKey(const Parameters& set, ByteView encoded);

struct Signature {
  Digest challenge_seed;
  Polynomial z1;
  Polynomial hint;
};

// Exactly signature_size bytes, or nothing if it does not fit. Not constant time.
std::optional<Bytes> EncodeSignature(const Parameters& set, const Signature& signature);
std::optional<Signature> DecodeSignature(const Parameters& set, ByteView encoded);

}  // namespace latte::ntru_plus_sign

#endif  // LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_ENCODING_H_
