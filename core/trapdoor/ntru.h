// Making NTRU and ModNTRU bases of determinant q. Nothing here is constant time.
#ifndef LATTE_CORE_TRAPDOOR_NTRU_H_
#define LATTE_CORE_TRAPDOOR_NTRU_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "core/ring/ring.h"
#include "core/trapdoor/basis.h"

namespace latte {

struct NtruTrapdoor {
  // The rows (g, -f) and (G, -F).
  Basis basis;
  // g / f mod q, as NTT values.
  Polynomial h;
};

// Algorithm 6.2: draws f and g with `sample` until no Gram-Schmidt vector is longer than
// `max_norm`, f is invertible mod q, and the NTRU equation has a solution.
NtruTrapdoor GenerateNtruTrapdoor(const Ring& ring, double max_norm,
                                  absl::FunctionRef<void(PolynomialSpan)> sample);

// The third row (G, F, 0) that gives two rows of three polynomials determinant q (Algorithm 6.3,
// lines 13 to 22), or nothing if there is none. It is long: ReduceLastRow shortens it.
std::optional<PolynomialRow> CompleteModNtru(const PolynomialRow& first,
                                             const PolynomialRow& second, uint64_t q);

// WipeStack, as deep as GMP's temporaries go. Call it when the secrets are no longer needed.
void WipeGmpStack();

}  // namespace latte

#endif  // LATTE_CORE_TRAPDOOR_NTRU_H_
