#include "core/schemes/falcon/sign.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/log/absl_check.h"
#include "core/ring/fft.h"
#include "core/sampler/cdt/reordered_cdt.h"
#include "core/sampler/cosac/normal.h"
#include "core/schemes/falcon/verify.h"
#include "core/trapdoor/preimage_sampler.h"

namespace latte::falcon {
namespace {

// Over 99% of attempts at a key or a signature succeed, so only a fault can use these up.
constexpr int kMaxAttempts = 64;

class ExpandedKey final : public SigningKey {
 public:
  ExpandedKey(const Parameters& set, Bytes public_key, PreimageSampler preimages)
      : set_(set),
        ring_(set.ring()),
        public_key_(std::move(public_key)),
        preimages_(std::move(preimages)) {}

  ByteView public_key() const override { return public_key_; }

  Bytes Sign(ByteView message) const override {
    RandomStream random = RandomStream::FromSystem();
    std::optional<Bytes> signature;
    for (int attempt = 0; !signature.has_value(); ++attempt) {
      ABSL_CHECK(attempt < kMaxAttempts) << "signing keeps failing; test this machine's memory";
      signature = Attempt(message, random);
    }
    WipeStack();
    return *std::move(signature);
  }

 private:
  // Algorithm 10, except that a retry has a new salt too. Two preimages of one point differ by a
  // short lattice vector, and this way none is ever computed.
  std::optional<Bytes> Attempt(ByteView message, RandomStream& random) const {
    Signature signature;
    random.Fill(signature.salt.data(), kSaltSize);
    // The salt is published, or else never used.
    Declassify(signature.salt.data(), kSaltSize);
    Polynomial target = HashToPointVartime(set_.degree(), signature.salt, message);
    ring_.ToNtt(target);
    PolynomialRow s = preimages_.Sample(target, random);
    // One preimage of a fresh point has the same distribution for every basis.
    for (const Polynomial& part : s) Declassify(part.data(), part.size() * sizeof(double));
    if (!IsShort(set_, s[0], s[1])) return std::nullopt;
    signature.s2 = std::move(s[1]);
    return EncodeSignature(set_, signature);
  }

  const Parameters& set_;
  const Ring& ring_;
  Bytes public_key_;
  PreimageSampler preimages_;
};

std::unique_ptr<SigningKey> Expand(const Parameters& set, ByteView secret_key) {
  std::optional<NtruTrapdoor> trapdoor = DecodeTrapdoor(set, secret_key);
  if (!trapdoor.has_value()) return nullptr;
  const Ring& ring = set.ring();
  auto& [basis, h] = *trapdoor;
  const SigmaWindow window{.sigma_min = set.sigma_min, .sigma_max = set.sigma_max};
  absl::StatusOr<PreimageSampler> preimages = PreimageSampler::Create(
      ring, std::array{PolynomialView(h)}, basis, set.sigma, std::array{window, window});
  if (!preimages.ok()) return nullptr;

  ring.FromNtt(h);
  // This is the public key.
  Declassify(h.data(), h.size() * sizeof(double));
  return std::make_unique<ExpandedKey>(set, EncodePublicKey(set, h), *std::move(preimages));
}

Basis BinaryBasis(const Parameters& set, RandomStream& random) {
  const double max_norm = 1.17 * std::sqrt(kModulus);
  const ReorderedCdt sampler(max_norm / std::sqrt(2 * set.degree()));
  return GenerateNtruTrapdoor(set.ring(), max_norm,
                              [&](PolynomialSpan out) { sampler.Sample(random, out); })
      .basis;
}

// Algorithm 3.22 of Ricosset's thesis. Independent coefficients would not be spherical in this
// ring, so it draws the spectrum and rounds.
Basis TernaryBasis(const Parameters& set, RandomStream& random) {
  const double max_norm = std::sqrt(std::numbers::sqrt2 * kTernaryModulus);
  return GenerateNtruTrapdoor(set.ring(), max_norm,
                              [&](PolynomialSpan out) {
                                SampleNormal(random, out);
                                // The real and imaginary parts of f and of g each have a quarter of
                                // the squared norm.
                                std::ranges::transform(
                                    CoefficientsOf(out), out.begin(),
                                    [&](double x) { return Round(x * max_norm / 2); });
                              })
      .basis;
}

std::optional<SecretBytes> AttemptKey(const Parameters& set, RandomStream& random) {
  const Basis basis = set.ternary ? TernaryBasis(set, random) : BinaryBasis(set, random);
  // G is not stored, but other implementations hold it in fields like those of F.
  if (LargestMagnitude(basis[1][0]) > FieldLimit(set.long_row_bits)) return std::nullopt;
  return EncodeSecretKey(
      set, {.f = Negated(basis[0][1]), .g = basis[0][0], .big_f = Negated(basis[1][1])});
}

}  // namespace

SecretBytes GenerateKey(const Parameters& set) {
  RandomStream random = RandomStream::FromSystem();
  std::optional<SecretBytes> key;
  for (int attempt = 0; !key.has_value() || Expand(set, *key) == nullptr; ++attempt) {
    ABSL_CHECK(attempt < kMaxAttempts) << "new keys keep failing; test this machine's memory";
    key = AttemptKey(set, random);
  }
  WipeGmpStack();
  return *std::move(key);
}

std::optional<NtruTrapdoor> DecodeTrapdoor(const Parameters& set, ByteView secret_key) {
  const std::optional<SecretKey> key = DecodeSecretKey(set, secret_key);
  if (!key.has_value()) return std::nullopt;
  const Ring& ring = set.ring();
  const Polynomial f = ring.NttOf(key->f), inverse = ring.Inverse(f);
  // The verdict is the same for every key that is ever used.
  if (Declassified(Differs(ring.Product(f, inverse), Polynomial(f.size(), 1))) != 0) {
    return std::nullopt;
  }

  Polynomial h = ring.Product(ring.NttOf(key->g), inverse);
  // fG = gF mod q, and G is far shorter than q.
  Polynomial big_g = ring.Product(ring.NttOf(key->big_f), h);
  ring.FromNtt(big_g);
  return NtruTrapdoor{.basis = {{key->g, Negated(key->f)}, {big_g, Negated(key->big_f)}},
                      .h = std::move(h)};
}

std::unique_ptr<SigningKey> LoadKey(const Parameters& set, ByteView secret_key) {
  std::unique_ptr<SigningKey> key = Expand(set, secret_key);
  WipeStack();
  return key;
}

}  // namespace latte::falcon
