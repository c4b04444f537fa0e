#include "core/ring/ring.h"

#include <bit>
#include <map>
#include <memory>
#include <mutex>

#include "absl/log/absl_check.h"
#include "core/ring/modulus.h"
#include "core/ring/ntt.h"

namespace latte {
namespace {

uint64_t MultiplyVartime(uint64_t a, uint64_t b, uint64_t q) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(a) * b % q);
}

uint64_t PowerVartime(uint64_t base, uint64_t exponent, uint64_t q) {
  uint64_t power = 1;
  for (; exponent != 0; exponent /= 2, base = MultiplyVartime(base, base, q)) {
    if (exponent % 2 != 0) power = MultiplyVartime(power, base, q);
  }
  return power;
}

double Centred(uint64_t x, uint64_t q) {
  return static_cast<double>(static_cast<int64_t>(x > q / 2 ? x - q : x));
}

std::vector<double> RootTable(uint64_t psi, size_t degree, uint64_t q) {
  std::vector<double> powers(degree);
  uint64_t power = 1;
  for (size_t exponent = 0; exponent < degree; ++exponent) {
    powers[exponent] = Centred(power, q);
    power = MultiplyVartime(power, psi, q);
  }
  return ArrangeNttRoots(powers);
}

void Accumulate(Modulus mod, double sign, PolynomialView a, PolynomialView b, PolynomialSpan sum) {
  RunKernel([=]() LATTE_KERNEL {
    for (size_t i = 0; i < sum.size(); i += kBatchSize) {
      const Batch product = mod.Multiply(Load<Batch>(&a[i]), Load<Batch>(&b[i]));
      Store(mod.Reduce(MulAdd(product, Batch(sign), Load<Batch>(&sum[i]))), &sum[i]);
    }
  });
}

}  // namespace

const Ring& Ring::Get(size_t degree, uint64_t modulus) {
  static std::mutex mutex;
  static auto& rings = *new std::map<std::pair<size_t, uint64_t>, std::unique_ptr<Ring>>;
  const std::lock_guard lock(mutex);
  std::unique_ptr<Ring>& ring = rings[{degree, modulus}];
  if (ring == nullptr) ring.reset(new Ring(degree, modulus));
  return *ring;
}

Ring::Ring(size_t degree, uint64_t modulus) : degree_(degree), modulus_(modulus) {
  ABSL_CHECK(std::has_single_bit(degree) && degree >= kMinDegree && degree <= kMaxDegree);
  ABSL_CHECK(modulus < 1ULL << 39 && modulus % (2 * degree) == 1);
  uint64_t non_residue = 2;
  while (PowerVartime(non_residue, (modulus - 1) / 2, modulus) == 1) ++non_residue;
  const uint64_t psi = PowerVartime(non_residue, (modulus - 1) / (2 * degree), modulus);
  ABSL_CHECK(PowerVartime(psi, degree, modulus) == modulus - 1) << modulus << " is not prime";
  roots_ = RootTable(psi, degree, modulus);
  inverse_roots_ = RootTable(PowerVartime(psi, modulus - 2, modulus), degree, modulus);
  inverse_degree_ = InverseVartime(degree);
}

int Ring::bits() const { return std::bit_width(modulus_ - 1); }

void Ring::ToNtt(PolynomialSpan a) const { ForwardNtt(Modulus(modulus_), roots_, a); }

Polynomial Ring::NttOf(PolynomialView a) const {
  Polynomial values = CopyOf(a);
  ToNtt(values);
  return values;
}

void Ring::FromNtt(PolynomialSpan a) const {
  InverseNtt(Modulus(modulus_), inverse_roots_, inverse_degree_, a);
}

Polynomial Ring::Product(PolynomialView a, PolynomialView b) const {
  Polynomial product(degree_);
  AddProduct(a, b, product);
  return product;
}

void Ring::AddProduct(PolynomialView a, PolynomialView b, PolynomialSpan sum) const {
  Accumulate(Modulus(modulus_), 1, a, b, sum);
}

void Ring::SubtractProduct(PolynomialView a, PolynomialView b, PolynomialSpan sum) const {
  Accumulate(Modulus(modulus_), -1, a, b, sum);
}

Polynomial Ring::Syndrome(const PolynomialRow& s, std::span<const PolynomialView> a) const {
  ABSL_CHECK(s.size() == a.size() + 1);
  Polynomial sum = NttOf(s[0]);
  for (size_t i = 0; i < a.size(); ++i) AddProduct(NttOf(s[i + 1]), a[i], sum);
  return sum;
}

Polynomial Ring::Inverse(PolynomialView a) const {
  // Fermat: a^(q - 2).
  Polynomial power(degree_, 1);
  for (int bit = bits() - 1; bit >= 0; --bit) {
    power = Product(power, power);
    if (((modulus_ - 2) >> bit & 1) != 0) power = Product(a, power);
  }
  return power;
}

double Ring::InverseVartime(uint64_t x) const {
  return Centred(PowerVartime(x, modulus_ - 2, modulus_), modulus_);
}

Polynomial Ring::UniformVartime(RandomStream& random) const {
  constexpr size_t kBatch = 256;
  const size_t width = (bits() + 7) / 8;
  const uint64_t mask = (1ULL << bits()) - 1;
  uint8_t bytes[kBatch * sizeof(uint64_t)] = {};
  Polynomial values(degree_);
  for (size_t count = 0; count < degree_;) {
    const size_t candidates = std::min(kBatch, degree_ - count);
    random.Fill(bytes, candidates * width);
    for (size_t i = 0; i < candidates; ++i) {
      const uint64_t candidate = Load<uint64_t>(bytes + i * width) & mask;
      values[count] = static_cast<double>(static_cast<int64_t>(candidate));
      count += candidate < modulus_;
    }
  }
  RunKernel([a = PolynomialSpan(values), mod = Modulus(modulus_)]() LATTE_KERNEL {
    for (size_t i = 0; i < a.size(); i += kLanes) Store(mod.Reduce(Load(&a[i])), &a[i]);
  });
  return values;
}

}  // namespace latte
