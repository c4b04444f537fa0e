#include "core/schemes/latte/secret_keys.h"

#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/constant_time.h"
#include "core/ring/packing.h"
#include "core/schemes/latte/public_key_values.h"

namespace latte {
namespace {

constexpr uint8_t kVersion = 1;
constexpr int kBasisBits = 32;

// Room for 14 sigma either way, which a coefficient passes with probability 2^-145.
int UserKeyBits(const ParameterSet& set, size_t level) {
  return std::ilogb(14 * set.sigma[level - 1]) + 2;
}

size_t EncodedSize(size_t polynomials, size_t degree, int bits) {
  return 1 + polynomials * PackedSize(degree, bits);
}

SecretBytes Encode(std::span<const PolynomialRow> rows, int bits) {
  SecretBytes encoded(EncodedSize(rows.size() * rows[0].size(), rows[0][0].size(), bits));
  encoded[0] = kVersion;
  std::span<uint8_t> rest = std::span(encoded).subspan(1);
  for (const PolynomialRow& row : rows) {
    for (const Polynomial& entry : row) rest = PackIntegers(entry, bits, rest);
  }
  return encoded;
}

absl::StatusOr<Basis> Decode(std::string_view what, size_t rows, size_t columns, size_t degree,
                             int bits, ByteView encoded) {
  // The version is the same in every key.
  if (!encoded.empty() && Declassified(encoded[0]) != kVersion) {
    return absl::DataLossError(absl::StrCat("the ", what, " is damaged, or from a later release"));
  }
  const size_t size = EncodedSize(rows * columns, degree, bits);
  if (encoded.size() != size) {
    return absl::DataLossError(
        absl::StrCat("the ", what, " has ", encoded.size(), " bytes, not ", size));
  }
  encoded = encoded.subspan(1);
  Basis decoded(rows);
  for (PolynomialRow& row : decoded) {
    for (size_t k = 0; k < columns; ++k) row.push_back(UnpackIntegers(degree, bits, encoded));
  }
  return decoded;
}

}  // namespace

size_t EncodedUserKeySize(const ParameterSet& set, size_t level) {
  return EncodedSize(level + 2, set.degree, UserKeyBits(set, level));
}

SecretBytes EncodeUserKey(const ParameterSet& set, const PolynomialRow& key) {
  return Encode({&key, 1}, UserKeyBits(set, key.size() - 2));
}

absl::StatusOr<PolynomialRow> DecodeUserKey(const ParameterSet& set, size_t level,
                                            ByteView encoded) {
  ABSL_ASSIGN_OR_RETURN(Basis rows,
                        Decode("key", 1, level + 2, set.degree, UserKeyBits(set, level), encoded));
  return std::move(rows[0]);
}

bool IsValidUserKey(const ParameterSet& set, std::span<const PolynomialView> public_row,
                    PolynomialView b, const PolynomialRow& key) {
  const size_t level = key.size() - 2;
  const double width = 1.1 * set.sigma[level - 1];
  const double limit = std::ldexp(1, UserKeyBits(set, level) - 1);
  unsigned faults = Differs(RingOf(set).Syndrome(key, public_row), b);
  faults |= SquaredNorm(key) > width * width * static_cast<double>(key.size() * set.degree);
  for (const Polynomial& t : key) faults |= LargestMagnitude(t) >= limit;
  // The verdict is the same for every key that is ever used.
  return Declassified(faults) == 0;
}

SecretBytes EncodeBasis(const Basis& basis) { return Encode(basis, kBasisBits); }

absl::StatusOr<Basis> DecodeBasis(const ParameterSet& set, size_t rank, ByteView encoded) {
  return Decode("basis", rank, rank, set.degree, kBasisBits, encoded);
}

}  // namespace latte
