// Polynomials as strings of fixed-width fields, least significant bit first, in constant time.
#ifndef LATTE_CORE_RING_PACKING_H_
#define LATTE_CORE_RING_PACKING_H_

#include "core/base/bytes.h"
#include "core/ring/ring.h"

namespace latte {

// Widths go up to 48 bits. Degrees are multiples of 8, so there is never padding.
constexpr size_t PackedSize(size_t degree, int bits) { return degree * bits / 8; }

// Writes each coefficient modulo 2^bits, and returns the rest of `out`.
std::span<uint8_t> PackIntegers(PolynomialView a, int bits, std::span<uint8_t> out);
// Reads two's complement fields from the front of `in`, and drops them from it.
Polynomial UnpackIntegers(size_t degree, int bits, ByteView& in);

// The same for centred residues, written as their representatives in [0, q).
std::span<uint8_t> PackResidues(const Ring& ring, PolynomialView a, std::span<uint8_t> out);
// A field of q or more sets `out_of_range` to 1.
Polynomial UnpackResidues(const Ring& ring, ByteView& in, unsigned& out_of_range);

}  // namespace latte

#endif  // LATTE_CORE_RING_PACKING_H_
