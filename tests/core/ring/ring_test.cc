#include "core/ring/ring.h"

#include <gtest/gtest.h>

#include <cmath>
#include <complex>

#include "core/ring/fft.h"
#include "core/ring/packing.h"
#include "core/schemes/latte/public_key_values.h"
#include "tests/core/ring/schoolbook.h"
#include "tests/core/sampler/distribution.h"

namespace latte {
namespace {

std::vector<const Ring*> AllRings() {
  std::vector<const Ring*> rings{&Ring::Get(kMinDegree, 12289), &Ring::Get(512, 12289)};
  for (const ParameterSet& set : AllParameterSets()) rings.push_back(&RingOf(set));
  return rings;
}

Polynomial Centred(const ExactPolynomial& a, __int128_t q) {
  Polynomial centred;
  for (const __int128_t x : a) {
    const __int128_t residue = (x % q + q + q / 2) % q - q / 2;
    centred.push_back(static_cast<double>(residue));
  }
  return centred;
}

Polynomial Product(const Ring& ring, PolynomialView a, PolynomialView b) {
  Polynomial product = ring.Product(ring.NttOf(a), ring.NttOf(b));
  ring.FromNtt(product);
  return product;
}

TEST(Ring, MultipliesAsTheSchoolbookDoes) {
  RandomStream random = SeededStream("ring");
  for (const Ring* ring : AllRings()) {
    const size_t n = ring->degree();
    const uint64_t half = ring->modulus() / 2;
    const Polynomial extreme(n, static_cast<double>(half));
    const std::pair<Polynomial, Polynomial> cases[] = {
        {RandomPolynomial(random, n, half), RandomPolynomial(random, n, half)},
        {RandomPolynomial(random, n, (1ULL << 50) - 1), RandomPolynomial(random, n, half)},
        {extreme, extreme}};
    for (const auto& [a, b] : cases) {
      EXPECT_EQ(Product(*ring, a, b), Centred(SchoolbookProduct(a, b), ring->modulus()))
          << ring->modulus();
    }
  }
}

// Equal values all add up in the inverse transform, which is its worst case for overflow.
TEST(Ring, InvertsTheLargestValues) {
  for (const Ring* ring : AllRings()) {
    Polynomial values(ring->degree(), static_cast<double>(ring->modulus() - 1)),
        constant(ring->degree());
    constant[0] = -1;
    ring->FromNtt(values);
    EXPECT_EQ(values, constant);
  }
}

TEST(Ring, InverseTimesValueIsOne) {
  RandomStream random = SeededStream("inverse");
  for (const Ring* ring : AllRings()) {
    Polynomial a = ring->UniformVartime(random), expected;
    a[5] = 0;
    for (const double value : a) expected.push_back(value != 0);
    EXPECT_EQ(ring->Product(a, ring->Inverse(a)), expected);
  }
}

TEST(Packing, RoundTripsEveryWidthAndWritesNothingBeyond) {
  RandomStream random = SeededStream("packing");
  for (int bits = 2; bits <= 48; ++bits) {
    Polynomial a = RandomPolynomial(random, 32, (1ULL << (bits - 1)) - 1);
    a.front() = std::ldexp(1, bits - 1) - 1;
    a.back() = -std::ldexp(1, bits - 1);
    Bytes bytes(PackedSize(32, bits) + 8, 0xEE);
    const auto rest = PackIntegers(a, bits, bytes);
    EXPECT_EQ(Bytes(rest.begin(), rest.end()), Bytes(8, 0xEE));
    for (int bit = 0; bit < 32 * bits; ++bit) {
      ASSERT_EQ(bytes[bit / 8] >> bit % 8 & 1,
                static_cast<int64_t>(a[bit / bits]) >> bit % bits & 1);
    }
    ByteView in = bytes;
    EXPECT_EQ(UnpackIntegers(32, bits, in), a);
    EXPECT_EQ(in.size(), 8);
  }
}

TEST(Packing, RefusesAResidueOfQAnywhere) {
  RandomStream random = SeededStream("residues");
  for (const Ring* ring : AllRings()) {
    const Polynomial a = ring->UniformVartime(random);
    Bytes bytes(PackedSize(ring->degree(), ring->bits()));
    const auto is_refused = [&](const Polynomial& expected) {
      ByteView in = bytes;
      unsigned out_of_range = 0;
      EXPECT_EQ(UnpackResidues(*ring, in, out_of_range), expected);
      return out_of_range != 0;
    };
    PackResidues(*ring, a, bytes);
    EXPECT_FALSE(is_refused(a));
    for (const size_t at : {size_t{0}, size_t{13}, ring->degree() - 1}) {
      Polynomial fields(ring->degree());
      fields[at] = static_cast<double>(ring->modulus());
      PackIntegers(fields, ring->bits(), bytes);
      EXPECT_TRUE(is_refused(Polynomial(ring->degree())));
    }
  }
}

TEST(Fft, EvaluatesAtTheStatedRootsAndInverts) {
  RandomStream random = SeededStream("fft");
  for (size_t n = kMinDegree; n <= kMaxDegree; n *= 2) {
    const Polynomial a = RandomPolynomial(random, n, 1000), spectrum = SpectrumOf(a);
    for (const size_t j : {size_t{0}, size_t{1}, n / 4 + 3, n / 2 - 1}) {
      std::complex<long double> value;
      for (size_t k = 0; k < n; ++k)
        value += std::polar(1.0L, M_PIl * ((4 * j + 1) * k % (2 * n)) / n) * (a[k] * 1.0L);
      EXPECT_NEAR(spectrum[j], value.real(), 1e-9);
      EXPECT_NEAR(spectrum[n / 2 + j], value.imag(), 1e-9);
    }
    const Polynomial back = CoefficientsOf(spectrum);
    for (size_t k = 0; k < n; ++k) ASSERT_NEAR(back[k], a[k], 1e-11);
  }
}

TEST(Fft, DoubleDoubleMultipliesToNinetySixBits) {
  RandomStream random = SeededStream("wide");
  const size_t n = kMaxDegree;
  const Polynomial a = RandomPolynomial(random, n, 1ULL << 48),
                   b = RandomPolynomial(random, n, 1ULL << 48);
  Polynomial product = WideSpectrumOf(a), high(n), low(n);
  const Polynomial factor = WideSpectrumOf(b);
  for (size_t i = 0; i < n / 2; ++i) {
    AsWideComplex(product).Set(
        i, AsWideComplex(product).Get<double>(i) * AsWideComplex(factor).Get<double>(i));
  }
  InverseWideFft(product);
  SwapLeafOrder(std::span(product).first(n), high);
  SwapLeafOrder(std::span(product).last(n), low);
  const ExactPolynomial exact = SchoolbookProduct(a, b);
  // The coefficients are around 2^100.
  for (size_t k = 0; k < n; ++k) {
    ASSERT_NEAR(static_cast<double>(exact[k] - static_cast<__int128_t>(high[k])), low[k], 16) << k;
  }
}

}  // namespace
}  // namespace latte
