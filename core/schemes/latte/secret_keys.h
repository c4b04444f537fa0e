// The encodings of users' keys and of bases, and what makes a user's key valid. Constant time.
#ifndef LATTE_CORE_SCHEMES_LATTE_SECRET_KEYS_H_
#define LATTE_CORE_SCHEMES_LATTE_SECRET_KEYS_H_

#include "absl/status/statusor.h"
#include "core/ring/ring.h"
#include "core/schemes/latte/parameters.h"
#include "core/trapdoor/basis.h"

namespace latte {

// A key at `level` is t_0 to t_(level + 1), in coefficients.
size_t EncodedUserKeySize(const ParameterSet& set, size_t level);
SecretBytes EncodeUserKey(const ParameterSet& set, const PolynomialRow& key);
absl::StatusOr<PolynomialRow> DecodeUserKey(const ParameterSet& set, size_t level,
                                            ByteView encoded);

// Whether t_0 + t_1 h + t_2 A_1 + ... = b, the norm is at most 1.1 sigma sqrt((level + 2) n), and
// every coefficient fits the encoding.
bool IsValidUserKey(const ParameterSet& set, std::span<const PolynomialView> public_row,
                    PolynomialView b, const PolynomialRow& key);

SecretBytes EncodeBasis(const Basis& basis);
absl::StatusOr<Basis> DecodeBasis(const ParameterSet& set, size_t rank, ByteView encoded);

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_LATTE_SECRET_KEYS_H_
