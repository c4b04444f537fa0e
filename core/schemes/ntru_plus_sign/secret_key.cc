#include "core/schemes/ntru_plus_sign/secret_key.h"

#include <cmath>

#include "absl/log/absl_check.h"
#include "core/base/constant_time.h"
#include "core/ring/fft.h"
#include "core/ring/packing.h"
#include "core/schemes/ntru_plus_sign/arithmetic.h"

namespace latte::ntru_plus_sign {
namespace {

constexpr int kCoefficientBits = 2;
// About a quarter of all candidates are keys, so only a fault can use these up.
constexpr int kMaxCandidates = 1000;

size_t SecretKeySize(const Parameters& set) { return 2 * PackedSize(set.degree, kCoefficientBits); }

LATTE_INLINE double Sum(Lanes x) { return (x[0] + x[1]) + (x[2] + x[3]); }

}  // namespace

SecretBytes SampleKeyCandidate(const Parameters& set, RandomStream& random) {
  SecretBytes candidate(SecretKeySize(set));
  random.Fill(candidate.data(), candidate.size());
  // Clearing the high bit of the fields 10 leaves 0 twice as likely as 1 (01) or -1 (11).
  for (uint8_t& fields : candidate) fields &= fields << 1 | 0x55;
  return candidate;
}

// The lemma spreads a weight of n over the largest |S(w)|^2, at most tau on each. In place of
// sorting secrets we use its dual: n t + tau sum max(|S(w)|^2 - t, 0) is never less than N(S), and
// equals it at the t that n / tau of the values exceed. Bisection finds that t.
double WorstCaseWeight(int tau, PolynomialView s1_spectrum, PolynomialView s2_spectrum) {
  Polynomial values(s1_spectrum.size() / 2);
  return RunKernel([tau, s1 = AsComplex(s1_spectrum), s2 = AsComplex(s2_spectrum),
                    values = values.data()]() LATTE_KERNEL {
    for (size_t i = 0; i < s1.count; i += kLanes) {
      Store(SquaredMagnitude(s1.Get(i)) + SquaredMagnitude(s2.Get(i)), values + i);
    }
    // Each value stands for a root and its conjugate.
    const double n = 2.0 * s1.count, cap = 2.0 * tau;
    double t = 0;
    for (int bit = 24; bit >= -20; --bit) {
      const double step = std::ldexp(1.0, bit);
      Lanes count = 0;
      for (size_t i = 0; i < s1.count; i += kLanes) {
        count += Load(values + i) > t + step ? Lanes(1) : Lanes(0);
      }
      // The sign of a half-integer, as 0 or 1 by arithmetic: a comparison might become a branch.
      const double enough = 0.5 + std::copysign(0.5, Sum(count) * cap - n + 0.5);
      t += enough * step;
    }
    Lanes excess = 0;
    for (size_t i = 0; i < s1.count; i += kLanes) {
      const Lanes above = Load(values + i) - t;
      excess += above > 0 ? above : Lanes(0);
    }
    return n * t + cap * Sum(excess);
  });
}

std::optional<KeyPair> DecodeSecretKey(const Parameters& set, ByteView encoded) {
  if (encoded.size() != SecretKeySize(set)) return std::nullopt;
  Polynomial f = UnpackIntegers(set.degree, kCoefficientBits, encoded);
  const Polynomial g = UnpackIntegers(set.degree, kCoefficientBits, encoded);
  KeyPair key{.a = {}, .s1_spectrum = SpectrumOf(g), .s2_spectrum = SpectrumOf(Negated(f))};
  unsigned refused = WorstCaseWeight(set.challenge_weight, key.s1_spectrum, key.s2_spectrum) >
                     set.gamma * set.gamma * set.degree;
  refused |= LargestMagnitude(f) > 1;
  refused |= LargestMagnitude(g) > 1;
  // The verdict is the same for every key that is ever used.
  if (Declassified(refused) != 0) return std::nullopt;

  const std::optional<Polynomial> inverse = InverseModQ(g, set.modulus);
  if (!inverse.has_value()) return std::nullopt;
  f[0] += set.half();
  key.a = ProductModQ(f, *inverse, set.modulus);
  // This is the public key.
  Declassify(key.a.data(), key.a.size() * sizeof(double));
  return key;
}

SecretBytes GenerateKey(const Parameters& set) {
  RandomStream random = RandomStream::FromSystem();
  SecretBytes key;
  for (int candidate = 0; !DecodeSecretKey(set, key).has_value(); ++candidate) {
    ABSL_CHECK(candidate < kMaxCandidates) << "new keys keep failing; test this machine's memory";
    key = SampleKeyCandidate(set, random);
  }
  WipeStack();
  return key;
}

}  // namespace latte::ntru_plus_sign
