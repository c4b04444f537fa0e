#ifndef LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_SIGN_H_
#define LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_SIGN_H_

#include <memory>

#include "core/sampler/centred_sampler.h"
#include "core/schemes/ntru_plus_sign/challenge.h"
#include "core/schemes/ntru_plus_sign/encoding.h"
#include "core/schemes/ntru_plus_sign/secret_key.h"
#include "core/schemes/signature/signing_key.h"

namespace latte::ntru_plus_sign {

// Lines 1 to 9 of Sign in Figure 1. It gives the key away unless both verdicts are 1.
struct Attempt {
  Signature signature;
  // Line 6, rejection sampling.
  unsigned kept;
  // Line 8, the equality check.
  unsigned same_high_bits;
};

// Its time depends only on the number of attempts, whose distribution is the same for all keys.
class ExpandedKey final : public SigningKey {
 public:
  ExpandedKey(const Parameters& set, const KeyPair& key);

  ByteView public_key() const override { return public_key_; }
  Bytes Sign(ByteView message) const override;

  // The steps of Sign, apart so that tests can measure their rates and distributions.
  Attempt Try(const MessageDigest& message, RandomStream& random) const;
  std::optional<Bytes> Release(const Attempt& attempt) const;

 private:
  const Parameters& set_;
  CentredSampler masks_;
  Bytes public_key_;
  Polynomial a_spectrum_;
  LockedVector<double> s1_spectrum_;
  LockedVector<double> s2_spectrum_;
};

// Null if the key is malformed. Takes constant time.
std::unique_ptr<SigningKey> LoadKey(const Parameters& set, ByteView secret_key);

// The chance of keeping z = y +- v: 1 / (M exp(-|v|^2 / 2 sigma^2) cosh(<z, v> / sigma^2)).
// Returns 1 if `uniform` is below it, otherwise 0. Needs |<z, v>| < 690 sigma^2.
unsigned IsKept(const Parameters& set, double v_squared, double z_dot_v, double uniform);

}  // namespace latte::ntru_plus_sign

#endif  // LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_SIGN_H_
