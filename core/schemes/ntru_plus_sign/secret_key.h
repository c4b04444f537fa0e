// KeyGen of Figure 1, in constant time. A stored key is f, then g, at 2 bits a coefficient.
#ifndef LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_SECRET_KEY_H_
#define LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_SECRET_KEY_H_

#include <optional>

#include "core/base/random.h"
#include "core/ring/polynomial.h"
#include "core/schemes/ntru_plus_sign/parameters.h"

namespace latte::ntru_plus_sign {

// a s1 + s2 = 1/2 mod q, where S = (s1, s2) = (g, -f).
struct KeyPair {
  Polynomial a;
  Polynomial s1_spectrum;
  Polynomial s2_spectrum;
};

// An encoded f and g from the binomial distribution psi_1. About a quarter are keys.
SecretBytes SampleKeyCandidate(const Parameters& set, RandomStream& random);

// Nothing if the key is malformed, N(S) is too large, or g has no inverse.
std::optional<KeyPair> DecodeSecretKey(const Parameters& set, ByteView encoded);

// N(S) of Lemma 3.1, from above and to 10 digits: no Sc has a squared norm over tau N(S) / n.
double WorstCaseWeight(int tau, PolynomialView s1_spectrum, PolynomialView s2_spectrum);

SecretBytes GenerateKey(const Parameters& set);

}  // namespace latte::ntru_plus_sign

#endif  // LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_SECRET_KEY_H_
