#include <gtest/gtest.h>

#include <cstring>

#include "core/ring/fft.h"
#include "core/schemes/latte/public_key_values.h"
#include "core/schemes/latte/trapdoor.h"
#include "core/trapdoor/gram_schmidt.h"
#include "tests/constant_time/timing.h"
#include "tests/core/sampler/leaf_samples.h"
#include "tests/core/schemes/latte/test_realm.h"

namespace latte {
namespace {

struct Leaf {
  double centre;
  SigmaTerms<double> sigma;
};

// Reads both inputs, so that the class leaves no trace in the caches.
void Choose(int input_class, const void* first, const void* second, void* out, size_t size) {
  const auto mask = static_cast<uint8_t>(-input_class);
  const auto *a = static_cast<const uint8_t*>(first), *b = static_cast<const uint8_t*>(second);
  for (size_t i = 0; i < size; ++i) static_cast<uint8_t*>(out)[i] = a[i] ^ (mask & (a[i] ^ b[i]));
}

double LeafLeak(const SigmaWindow& window, Leaf first, Leaf second) {
  RandomStream random = RandomStream::FromSystem();
  const WindowSampler sampler(window);
  CandidatePool pool(sampler, random);
  Polynomial out(256);
  Leaf leaf{};
  return TimingLeak(
      200'000, [&](int side) { Choose(side, &first, &second, &leaf, sizeof leaf); },
      [&] { SampleLeaves(pool, leaf.centre, leaf.sigma, out); });
}

template <typename Input, typename Run>
double InputLeak(size_t runs, const Input& first, const Input& second, Run run) {
  Input input = first;
  const size_t size = input.size() * sizeof input[0];
  return TimingLeak(
      runs, [&](int side) { Choose(side, first.data(), second.data(), input.data(), size); },
      [&] { run(input); });
}

const ParameterSet& Set() { return DefaultParameterSet(); }

TEST(Timing, LeafSamplerIgnoresCentreAndSigma) {
  for (const SigmaWindow& window : LeafWindows(Set(), 2)) {
    const auto narrow = LeafTerms(window, window.sigma_min),
               wide = LeafTerms(window, window.sigma_max);
    EXPECT_LT(LeafLeak(window, {0, narrow}, {-12345.5, narrow}), kTimingLimit);
    EXPECT_LT(LeafLeak(window, {0.3, narrow}, {0.3, wide}), kTimingLimit);
  }
}

TEST(Timing, TransformsIgnoreTheirValues) {
  RandomStream random = RandomStream::FromSystem();
  const Ring& ring = RingOf(Set());
  const Polynomial zero(ring.degree()), uniform = ring.UniformVartime(random);
  EXPECT_LT(InputLeak(100'000, zero, uniform, [&](Polynomial& a) { ring.ToNtt(a); }), kTimingLimit);
  EXPECT_LT(InputLeak(100'000, zero, uniform, [](Polynomial& a) { WideFft(a); }), kTimingLimit);
}

// A real tree and a flat one, whose skews are all zero and whose leaves are all alike.
TEST(Timing, TreeBuildingIgnoresTheBasis) {
  RandomStream random = RandomStream::FromSystem();
  const Polynomial real =
      Orthogonalise(GenerateRootTrapdoor(Set(), random).basis, Set().modulus).diagonal[0];
  Polynomial flat(real.size());
  std::fill_n(flat.begin(), flat.size() / 2, 0x1p38);
  const SigmaWindow window = LeafWindows(Set(), 1)[0];
  EXPECT_LT(InputLeak(50'000, real, flat,
                      [&](const Polynomial& d) { LdlTree(d, Set().sigma[0], window, FftRoots()); }),
            kTimingLimit);
}

// The target decides every leaf's centre, and zero is the likeliest to meet a fast or slow case.
TEST(Timing, FfSamplingIgnoresItsTarget) {
  RandomStream random = RandomStream::FromSystem();
  const NtruTrapdoor root = GenerateRootTrapdoor(Set(), random);
  const Polynomial a = RingOf(Set()).UniformVartime(random);
  DelegationCost cost;
  const Basis basis = Trapdoor::Create(Set(), {root.h}, root.basis)->Delegate(a, cost).value();
  const Trapdoor department = Trapdoor::Create(Set(), {root.h, a}, basis).value();
  EXPECT_LT(
      InputLeak(30'000, Polynomial(a.size()), a,
                [&](const Polynomial& target) { department.preimages().Sample(target, random); }),
      kTimingLimit);
}

TEST(Timing, EncryptIgnoresTheMessageAndDecryptWhereItFails) {
  const TestRealm realm(Set());
  const Encryptor encryptor = realm.EncryptorFor(realm.User(2));
  const Decryptor decryptor = realm.DecryptorFor(realm.User(2));
  Message zero, message;
  SystemRandom(message);
  EXPECT_LT(InputLeak(100'000, zero, message, [&](const Message& m) { encryptor.Encrypt(m); }),
            kTimingLimit);

  // One still decodes to the right seed and differs in its last byte; the other differs everywhere.
  Bytes near = encryptor.Encrypt(message), far = near;
  near.back() ^= 1;
  far[40] ^= 1;
  EXPECT_LT(
      InputLeak(100'000, near, far, [&](const Bytes& c) { decryptor.Decrypt(c).IgnoreError(); }),
      kTimingLimit);
}

TEST(PlantedTimingLeak, AcceptanceThatFollowsSigmaIsCaught) {
  const SigmaWindow window = LeafWindows(Set(), 1)[0];
  const SigmaTerms<double> without_penalty{LeafTerms(window, window.sigma_min * 1.02).precision, 0};
  EXPECT_GT(LeafLeak(window, {0.3, LeafTerms(window, window.sigma_min)}, {0.3, without_penalty}),
            kTimingLimit);
}

TEST(PlantedTimingLeak, DivisionOfSubnormalsIsCaught) {
  const auto divide = [](Polynomial& a) {
    for (double& x : a) x = x / 3 / 3 / 3 / 3;
  };
  EXPECT_GT(InputLeak(100'000, Polynomial(64, 1), Polynomial(64, 0x1.234p-1030), divide),
            kTimingLimit);
}

}  // namespace
}  // namespace latte
