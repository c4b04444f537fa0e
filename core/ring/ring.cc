#include "core/ring/ring.h"

#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "absl/log/absl_check.h"
#include "core/ring/modulus.h"
#include "core/ring/ntt.h"
#include "core/ring/ternary_ntt.h"
#include "core/ring/words.h"

namespace latte {
namespace {

// The order of the roots of the ring's polynomial.
size_t OrderOf(size_t degree) { return IsTernary(degree) ? kTernaryOrder : 2 * degree; }

// Whether g is no square, and in the ternary ring no cube, so that a power of it has that order.
bool GivesRoot(uint64_t g, size_t degree, uint64_t q) {
  return PowerVartime(g, (q - 1) / 2, q) != 1 &&
         (!IsTernary(degree) || PowerVartime(g, (q - 1) / 3, q) != 1);
}

// The powers of psi and of its inverse, as many as a transform needs.
std::array<std::vector<double>, 2> RootPowers(uint64_t psi, size_t degree, uint64_t q) {
  std::vector<double> powers(IsTernary(degree) ? kTernaryOrder : degree, 1), inverses = powers;
  // The power after the last is 1 or -1.
  const double wrap = IsTernary(degree) ? 1 : -1;
  RunKernel([=, mod = Modulus(q), root = CentredVartime(psi, q), count = powers.size(),
             up = powers.data(), down = inverses.data()]() LATTE_KERNEL {
    for (size_t i = 1; i < count; ++i) {
      up[i] = mod.Reduce(mod.Multiply(up[i - 1], root));
      down[count - i] = wrap * up[i];
    }
  });
  return {std::move(powers), std::move(inverses)};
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
  ABSL_CHECK(degree == kTernaryDegree ||
             (std::has_single_bit(degree) && degree >= kMinDegree && degree <= kMaxNttDegree));
  const size_t order = OrderOf(degree);
  ABSL_CHECK(modulus < 1ULL << 39 && modulus % order == 1);
  uint64_t non_residue = 2;
  while (!GivesRoot(non_residue, degree, modulus)) ++non_residue;
  const uint64_t psi = PowerVartime(non_residue, (modulus - 1) / order, modulus);
  ABSL_CHECK(PowerVartime(psi, order / 2, modulus) == modulus - 1) << modulus << " is not prime";
  const auto [powers, inverses] = RootPowers(psi, degree, modulus);
  const auto arrange = IsTernary(degree) ? ArrangeTernaryNttRoots : ArrangeNttRoots;
  roots_ = arrange(powers);
  inverse_roots_ = arrange(inverses);
  inverse_degree_ = InverseVartime(order / 2);
}

int Ring::bits() const { return std::bit_width(modulus_ - 1); }

void Ring::ToNtt(PolynomialView from, PolynomialSpan to) const {
  if (!IsTernary(degree_)) return ForwardNtt(Modulus(modulus_), roots_, from, to);
  std::memmove(to.data(), from.data(), from.size_bytes());
  ForwardTernaryNtt(Modulus(modulus_), roots_, to);
}

Polynomial Ring::NttOf(PolynomialView a) const {
  Polynomial values = Unwritten(a.size());
  ToNtt(a, values);
  return values;
}

void Ring::FromNtt(PolynomialSpan a) const {
  if (IsTernary(degree_)) {
    return InverseTernaryNtt(Modulus(modulus_), inverse_roots_, inverse_degree_, a);
  }
  InverseNtt(Modulus(modulus_), inverse_roots_, inverse_degree_, a);
}

Polynomial Ring::Product(PolynomialView a, PolynomialView b) const {
  Polynomial product(degree_);
  Multiply(a, b, product);
  return product;
}

void Ring::Multiply(PolynomialView a, PolynomialView b, PolynomialSpan product) const {
  RunKernel([=, mod = Modulus(modulus_)]() LATTE_KERNEL {
    for (size_t i = 0; i < product.size(); i += kBatchSize) {
      Store(mod.Reduce(mod.Multiply(Load<Batch>(&a[i]), Load<Batch>(&b[i]))), &product[i]);
    }
  });
}

void Ring::AddProduct(PolynomialView a, PolynomialView b, PolynomialSpan sum) const {
  Accumulate(Modulus(modulus_), 1, a, b, sum);
}

void Ring::SubtractProduct(PolynomialView a, PolynomialView b, PolynomialSpan sum) const {
  Accumulate(Modulus(modulus_), -1, a, b, sum);
}

Polynomial Ring::Syndrome(const PolynomialRow& s, std::span<const PolynomialView> a) const {
  ABSL_CHECK(s.size() == a.size() + 1);
  Polynomial sum = NttOf(s[0]), values = Unwritten(degree_);
  for (size_t i = 0; i < a.size(); ++i) {
    ToNtt(s[i + 1], values);
    AddProduct(values, a[i], sum);
  }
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
  return CentredVartime(PowerVartime(x, modulus_ - 2, modulus_), modulus_);
}

Polynomial Ring::UniformVartime(RandomStream& random) const {
  constexpr size_t kBatch = 256;
  const size_t width = (bits() + 7) / 8;
  const uint64_t mask = (1ULL << bits()) - 1;
  uint8_t bytes[kBatch * sizeof(uint64_t)] = {};
  Polynomial values = Unwritten(degree_);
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
