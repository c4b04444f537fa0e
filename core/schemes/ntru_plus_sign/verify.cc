#include "core/schemes/ntru_plus_sign/verify.h"

#include "core/ring/fft.h"
#include "core/schemes/ntru_plus_sign/arithmetic.h"
#include "core/schemes/ntru_plus_sign/challenge.h"

namespace latte::ntru_plus_sign {

bool IsShort(const Parameters& set, const Signature& signature) {
  const double step = set.step();
  return LargestMagnitude(signature.z1) <= set.max_magnitude &&
         LargestMagnitude(signature.hint) * step <= set.max_magnitude &&
         SquaredNorm(signature.z1) + SquaredNorm(signature.hint) * step * step <=
             set.max_norm * set.max_norm;
}

bool Verify(const Parameters& set, ByteView public_key, ByteView message, ByteView signature) {
  const std::optional<Polynomial> a = DecodePublicKey(set, public_key);
  const std::optional<Signature> decoded = DecodeSignature(set, signature);
  if (!a.has_value() || !decoded.has_value() || !IsShort(set, *decoded)) return false;

  const Polynomial commitment =
      Map([high_bits = HighBits(set), half = set.half()](Lanes az1, Lanes c, Lanes hint)
              LATTE_KERNEL { return Residue(high_bits(az1 + c * half) + hint, high_bits.p); },
          ExactProduct(SpectrumOf(*a), SpectrumOf(decoded->z1)),
          ExpandChallenge(set, decoded->challenge_seed), decoded->hint);
  return ChallengeSeed(HashMessage(set, public_key, message), commitment) ==
         decoded->challenge_seed;
}

}  // namespace latte::ntru_plus_sign
