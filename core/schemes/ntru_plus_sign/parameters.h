// NTRU+Sign's parameters (the paper's Tables 1 and 3).
#ifndef LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_PARAMETERS_H_
#define LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_PARAMETERS_H_

#include <array>
#include <cstdint>
#include <string_view>

namespace latte::ntru_plus_sign {

// How often, in 4096, a symbol is 0, each of +-1, each of +-2, and so on. These are rounded
// probabilities, at least 1 for whatever is within max_magnitude. They are part of the format.
using Frequencies = std::array<uint16_t, 8>;

struct Parameters {
  // 2^d.
  constexpr double step() const { return 1 << dropped_bits; }
  // p, the modulus of high bits.
  constexpr double steps() const { return (modulus - 1) >> dropped_bits; }
  // 1/2 mod q.
  constexpr double half() const { return (modulus + 1) >> 1; }

  std::string_view name;
  // Classical core-SVP: the cheaper of forgery and key recovery.
  int security_bits;
  size_t degree;
  int modulus;
  // tau, the number of ones in a challenge.
  int challenge_weight;
  // d, the low bits that a commitment leaves out.
  int dropped_bits;
  // A secret key has N(S) <= gamma^2 n, so no Sc is longer than gamma sqrt(tau) <= max_shift.
  double gamma;
  double max_shift;
  double sigma;
  // B_2 and B_infinity.
  double max_norm;
  double max_magnitude;
  size_t signature_size;
  // Of the high bits of z1, and of the hint.
  Frequencies response_frequencies;
  Frequencies hint_frequencies;
};

inline constexpr Parameters kNtruPlusSign512{.name = "ntru+sign-512",
                                             .security_bits = 93,
                                             .degree = 512,
                                             .modulus = 3329,
                                             .challenge_weight = 20,
                                             .dropped_bits = 7,
                                             .gamma = 37.77,
                                             .max_shift = 169,
                                             .sigma = 110,
                                             .max_norm = 4000,
                                             .max_magnitude = 766,
                                             .signature_size = 751,
                                             .response_frequencies = {1794, 983, 158, 7, 1, 1, 1},
                                             .hint_frequencies = {1710, 991, 189, 11, 1, 1}};

inline constexpr Parameters kNtruPlusSign1024{
    .name = "ntru+sign-1024",
    .security_bits = 211,
    .degree = 1024,
    .modulus = 7681,
    .challenge_weight = 36,
    .dropped_bits = 8,
    .gamma = 56.71,
    .max_shift = 341,
    .sigma = 200,
    .max_norm = 10'000,
    .max_magnitude = 1790,
    .signature_size = 1551,
    .response_frequencies = {1948, 957, 110, 3, 1, 1, 1, 1},
    .hint_frequencies = {1842, 978, 141, 5, 1, 1, 1}};

}  // namespace latte::ntru_plus_sign

#endif  // LATTE_CORE_SCHEMES_NTRU_PLUS_SIGN_PARAMETERS_H_
