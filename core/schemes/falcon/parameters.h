// Falcon as submitted to NIST's third round (specification 1.2, Table 3.3 and section 3.11).
#ifndef LATTE_CORE_SCHEMES_FALCON_PARAMETERS_H_
#define LATTE_CORE_SCHEMES_FALCON_PARAMETERS_H_

#include <string_view>

#include "core/ring/ring.h"

namespace latte::falcon {

inline constexpr uint64_t kModulus = 12289;
inline constexpr double kSigmaMax = 1.8205;
inline constexpr size_t kSaltSize = 40;
// The width of a coefficient of F in a secret key.
inline constexpr int kLongRowBits = 8;

struct Parameters {
  constexpr size_t degree() const { return size_t{1} << log_degree; }
  const Ring& ring() const { return Ring::Get(degree(), kModulus); }

  std::string_view name;
  // Classical core-SVP: the cheaper of forgery and key recovery.
  int security_bits;
  int log_degree;
  double sigma;
  double sigma_min;
  double max_squared_norm;
  // The width of a coefficient of f or g in a secret key.
  int short_row_bits;
  size_t signature_size;
};

inline constexpr Parameters kFalcon512{.name = "falcon-512",
                                       .security_bits = 120,
                                       .log_degree = 9,
                                       .sigma = 165.736617183,
                                       .sigma_min = 1.277833697,
                                       .max_squared_norm = 34'034'726,
                                       .short_row_bits = 6,
                                       .signature_size = 666};

inline constexpr Parameters kFalcon1024{.name = "falcon-1024",
                                        .security_bits = 273,
                                        .log_degree = 10,
                                        .sigma = 168.388571447,
                                        .sigma_min = 1.298280334,
                                        .max_squared_norm = 70'265'242,
                                        .short_row_bits = 5,
                                        .signature_size = 1280};

}  // namespace latte::falcon

#endif  // LATTE_CORE_SCHEMES_FALCON_PARAMETERS_H_
