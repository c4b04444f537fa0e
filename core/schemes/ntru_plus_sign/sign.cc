#include "core/schemes/ntru_plus_sign/sign.h"

#include "absl/log/absl_check.h"
#include "core/ring/fft.h"
#include "core/sampler/elementary.h"
#include "core/schemes/ntru_plus_sign/arithmetic.h"
#include "core/schemes/ntru_plus_sign/verify.h"

namespace latte::ntru_plus_sign {
namespace {

// A fifth of all attempts succeed, so only a fault can use these up.
constexpr int kMaxAttempts = 1000;

Polynomial Sum(PolynomialView a, PolynomialView b) {
  return Map([](Lanes x, Lanes y) LATTE_KERNEL { return x + y; }, a, b);
}

// From 100 bits, so that small chances are as precise as large ones.
double UniformReal(RandomStream& random) {
  const uint64_t high = random.Next64(), low = random.Next64() >> 16;
  return UnitInterval<48>(high, low)[0];
}

// One half of z = y + v, where v = +-Sc.
struct Response {
  Response(PolynomialView y, PolynomialView v)
      : z(Sum(y, v)),
        v_squared(SquaredNorm(v)),
        z_dot_v((SquaredNorm(z) + v_squared - SquaredNorm(y)) * 0.5) {}

  Polynomial z;
  double v_squared;
  double z_dot_v;
};

}  // namespace

unsigned IsKept(const Parameters& set, double v_squared, double z_dot_v, double uniform) {
  // M = exp(max_shift^2 / 2 sigma^2). Multiplying by the cosh saves dividing by a secret.
  const double room = (v_squared - set.max_shift * set.max_shift) * 0.5;
  const double scale = std::numbers::log2e / (set.sigma * set.sigma);
  return RunKernel([=]() LATTE_KERNEL {
    const Lanes powers = Exp2(Lanes{z_dot_v, -z_dot_v, room, 0} * scale);
    return static_cast<unsigned>(uniform * (powers[0] + powers[1]) < 2 * powers[2]);
  });
}

ExpandedKey::ExpandedKey(const Parameters& set, const KeyPair& key)
    : set_(set),
      masks_(set.sigma),
      public_key_(EncodePublicKey(set, key.a)),
      a_spectrum_(SpectrumOf(key.a)),
      s1_spectrum_(key.s1_spectrum.begin(), key.s1_spectrum.end()),
      s2_spectrum_(key.s2_spectrum.begin(), key.s2_spectrum.end()) {}

Attempt ExpandedKey::Try(const MessageDigest& message, RandomStream& random) const {
  Polynomial y(2 * set_.degree);
  masks_.Sample(random, y);
  const PolynomialView y1 = PolynomialView(y).first(set_.degree);
  const PolynomialView y2 = PolynomialView(y).last(set_.degree);
  const HighBits high_bits(set_);
  const Polynomial u = Sum(ExactProduct(a_spectrum_, SpectrumOf(y1)), y2), w = Map(high_bits, u);
  const Digest seed = ChallengeSeed(message, w);

  const auto sign = static_cast<double>(1 - 2 * static_cast<int>(random.Next64() & 1));
  const Polynomial signed_c =
      Map([sign](Lanes c) LATTE_KERNEL { return c * sign; }, ExpandChallenge(set_, seed));
  const Polynomial c_spectrum = SpectrumOf(signed_c);
  Response first(y1, ExactProduct(s1_spectrum_, c_spectrum));
  const Response second(y2, ExactProduct(s2_spectrum_, c_spectrum));

  Polynomial hint = Map(
      [high_bits](Lanes u, Lanes w, Lanes z2, Lanes signed_c) LATTE_KERNEL {
        // The last term is (1 - b) c: c if the sign is +, and otherwise 0.
        const Lanes seen_by_verifier = u - z2 + (signed_c * signed_c + signed_c) * 0.5;
        return CentredResidue(w - high_bits(seen_by_verifier), high_bits.p);
      },
      u, w, second.z, signed_c);
  return {.signature = {seed, std::move(first.z), std::move(hint)},
          .kept = IsKept(set_, first.v_squared + second.v_squared, first.z_dot_v + second.z_dot_v,
                         UniformReal(random)),
          .same_high_bits = Differs(w, Map(high_bits, Sum(u, signed_c))) ^ 1};
}

std::optional<Bytes> ExpandedKey::Release(const Attempt& attempt) const {
  // The joint verdict, and an attempt that passes, can be simulated without the key (Figure 3).
  if (Declassified(attempt.kept & attempt.same_high_bits) == 0) return std::nullopt;
  const Signature& signature = attempt.signature;
  Declassify(signature.challenge_seed.data(), sizeof(Digest));
  Declassify(signature.z1.data(), set_.degree * sizeof(double));
  Declassify(signature.hint.data(), set_.degree * sizeof(double));
  if (!IsShort(set_, signature)) return std::nullopt;
  return EncodeSignature(set_, signature);
}

Bytes ExpandedKey::Sign(ByteView message) const {
  const MessageDigest digest = HashMessage(set_, public_key_, message);
  RandomStream random = RandomStream::FromSystem();
  std::optional<Bytes> signature;
  for (int attempt = 0; !signature.has_value(); ++attempt) {
    ABSL_CHECK(attempt < kMaxAttempts) << "signing keeps failing; test this machine's memory";
    signature = Release(Try(digest, random));
  }
  WipeStack();
  return *std::move(signature);
}

std::unique_ptr<SigningKey> LoadKey(const Parameters& set, ByteView secret_key) {
  const std::optional<KeyPair> key = DecodeSecretKey(set, secret_key);
  WipeStack();
  if (!key.has_value()) return nullptr;
  return std::make_unique<ExpandedKey>(set, *key);
}

}  // namespace latte::ntru_plus_sign
