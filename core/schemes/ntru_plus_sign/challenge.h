// The paper's H, which it leaves open. All of it takes constant time, because an attempt that is
// rejected must stay secret.
#ifndef LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_CHALLENGE_H_
#define LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_CHALLENGE_H_

#include "core/base/hash.h"
#include "core/ring/polynomial.h"
#include "core/schemes/ntru_plus_sign/parameters.h"

namespace latte::ntru_plus_sign {

using MessageDigest = std::array<uint8_t, 64>;

// Binds the key, so that a signature is never valid under a second one.
MessageDigest HashMessage(const Parameters& set, ByteView public_key, ByteView message);

// What a signature carries in place of c. `commitment` has coefficients in [0, p).
Digest ChallengeSeed(const MessageDigest& message, PolynomialView commitment);

// c: tau coefficients are 1 and the others 0.
Polynomial ExpandChallenge(const Parameters& set, const Digest& seed);

}  // namespace latte::ntru_plus_sign

#endif  // LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_CHALLENGE_H_
