#ifndef LATTE_CORE_RING_RING_H_
#define LATTE_CORE_RING_RING_H_

#include <cstdint>
#include <vector>

#include "core/base/random.h"
#include "core/ring/polynomial.h"

namespace latte {

// Z_q[x] / (x^n + 1), for a prime q < 2^39 with q = 1 mod 2n. Immutable and thread-safe.
// At degree 768 it is the ring of ternary.h, where q = 1 mod 3n and values have their own order.
// Every result is centred, in (-q/2, q/2), and takes constant time unless its name says otherwise.
class Ring {
 public:
  // Rings are made on first use and live for the whole program.
  static const Ring& Get(size_t degree, uint64_t modulus);

  size_t degree() const { return degree_; }
  uint64_t modulus() const { return modulus_; }
  // The bits of q - 1.
  int bits() const;

  // From coefficients below 2^50 to values: value j is a(psi^(2 bitreverse(j) + 1)), where psi is
  // g^((q - 1) / 2n) for the least quadratic non-residue g.
  void ToNtt(PolynomialSpan a) const { ToNtt(a, a); }
  void ToNtt(PolynomialView from, PolynomialSpan to) const;
  Polynomial NttOf(PolynomialView a) const;
  // From values of at most q in magnitude back to coefficients.
  void FromNtt(PolynomialSpan a) const;

  // These work value by value. One factor must be centred, the other operands below 2^50.
  Polynomial Product(PolynomialView a, PolynomialView b) const;
  void Multiply(PolynomialView a, PolynomialView b, PolynomialSpan product) const;
  void AddProduct(PolynomialView a, PolynomialView b, PolynomialSpan sum) const;
  void SubtractProduct(PolynomialView a, PolynomialView b, PolynomialSpan sum) const;
  // s_0 + s_1 a_1 + s_2 a_2 + ..., where s alone is in coefficients.
  Polynomial Syndrome(const PolynomialRow& s, std::span<const PolynomialView> a) const;
  // A zero stays zero.
  Polynomial Inverse(PolynomialView a) const;

  // The centred inverse of a public number.
  double InverseVartime(uint64_t x) const;
  // Uniform values: each candidate is the low bits() bits of the stream's next whole bytes,
  // little-endian, and is skipped unless it is below q.
  Polynomial UniformVartime(RandomStream& random) const;

 private:
  Ring(size_t degree, uint64_t modulus);

  size_t degree_;
  uint64_t modulus_;
  std::vector<double> roots_;
  std::vector<double> inverse_roots_;
  double inverse_degree_;
};

}  // namespace latte

#endif  // LATTE_CORE_RING_RING_H_
