// The inside of a PublicKey, and the public polynomials that identities hash to.
#ifndef LATTE_CORE_SCHEMES_LATTE_PUBLIC_KEY_VALUES_H_
#define LATTE_CORE_SCHEMES_LATTE_PUBLIC_KEY_VALUES_H_

#include "core/ring/ring.h"
#include "core/schemes/latte/identity.h"
#include "core/schemes/latte/public_key.h"

namespace latte {

inline const Ring& RingOf(const ParameterSet& set) { return Ring::Get(set.degree, set.modulus); }

struct PublicKey::Values {
  const ParameterSet* set;
  // NTT values.
  Polynomial h;
  Polynomial b;
  Bytes encoded;
  // Of the set's name and `encoded`.
  Digest digest;
};

PublicKey MakePublicKey(const ParameterSet& set, Polynomial h, Polynomial b);

// Adds the realm and the first `level` parts of the path to `hash`.
void HashIdentity(const Identity& identity, size_t level, LabelledHash& hash);

// A_level, the polynomial that the first `level` parts of the path hash to, as NTT values.
Polynomial IdentityPolynomial(const Ring& ring, const Identity& identity, size_t level);

// h, then A_1 to A_l for the whole path.
PolynomialRow PublicRow(const PublicKey& public_key, const Identity& identity);

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_LATTE_PUBLIC_KEY_VALUES_H_
