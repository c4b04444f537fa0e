// How a ciphertext's last polynomial carries the seed. Constant time.
#ifndef LATTE_CORE_SCHEMES_LATTE_SEED_CODING_H_
#define LATTE_CORE_SCHEMES_LATTE_SEED_CODING_H_

#include "core/base/bytes.h"
#include "core/ring/ring.h"

namespace latte {

using Seed = SecretArray<32>;

// Adds `noise` to the coefficients `mask`, and (q - 1)/2 to the n/256 consecutive ones that belong
// to each set bit of the seed. Writes each sum x as the byte round(256 x / q) mod 256.
void HideSeed(const Ring& ring, const Seed& seed, PolynomialView mask, PolynomialView noise,
              std::span<uint8_t> out);

// The centred values of round(q byte / 256) - mask: the encoded seed, plus the decryption noise.
Polynomial Unmask(const Ring& ring, ByteView hidden, Polynomial mask);

// A bit is set when the magnitudes of its coefficients average at least q/4.
Seed DecodeSeed(const Ring& ring, PolynomialView noisy);

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_LATTE_SEED_CODING_H_
