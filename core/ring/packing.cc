#include "core/ring/packing.h"

#include "absl/log/absl_check.h"
#include "core/ring/modulus.h"

namespace latte {
namespace {

// Eight fields fill whole bytes, so groups are independent and share one pattern of shifts.
constexpr int kGroup = 8;
using Values = Vector<double, kGroup>;
using Fields = Vector<uint64_t, kGroup>;

// A word at a group's last field reaches past the group.
constexpr size_t kOverrun = sizeof(uint64_t);
constexpr size_t kTailSize = 128;

// A field goes out in a word that starts at its first byte, with what the field before has there.
LATTE_INLINE void WriteGroup(Fields fields, size_t bits, uint8_t* out) {
  const Fields starts = Fields{0, 1, 2, 3, 4, 5, 6, 7} * bits, offsets = starts % 8;
  if (bits <= 8) return Store(__builtin_reduce_or(fields << starts), out);
  const Fields words = fields << offsets | fields.s00123456 >> (bits - offsets);
#pragma unroll
  for (size_t i = 0; i < kGroup; ++i) Store<uint64_t>(words[i], out + i * bits / 8);
}

LATTE_INLINE Fields ReadGroup(const uint8_t* in, size_t bits) {
  Fields words, offsets;
#pragma unroll
  for (size_t i = 0; i < kGroup; ++i) {
    words[i] = Load<uint64_t>(in + i * bits / 8);
    offsets[i] = i * bits % 8;
  }
  return (words >> offsets) & ((1ULL << bits) - 1);
}

// How many groups can be accessed in place. The others go through a buffer with room to overrun.
size_t DirectGroups(size_t size, size_t bits) {
  return size < kOverrun ? 0 : (size - kOverrun) / bits;
}

// Adds `wrap` to negative coefficients.
std::span<uint8_t> Pack(PolynomialView a, size_t bits, double wrap, std::span<uint8_t> out) {
  const size_t size = PackedSize(a.size(), bits);
  ABSL_CHECK(out.size() >= size);
  const size_t direct = DirectGroups(size, bits);
  SecretArray<kTailSize> tail;
  RunKernel([=, tail = tail.data()]() LATTE_KERNEL {
    for (size_t group = 0; group < a.size() / kGroup; ++group) {
      const Values x = Load<Values>(&a[group * kGroup]);
      const Values shifted = x + (x < 0 ? Values(wrap) : Values(0)) + kRoundingShift;
      WriteGroup(__builtin_bit_cast(Fields, shifted) & ((1ULL << bits) - 1), bits,
                 group < direct ? &out[group * bits] : tail + (group - direct) * bits);
    }
  });
  std::memcpy(&out[direct * bits], tail.data(), size - direct * bits);
  return out.subspan(size);
}

// Subtracts `wrap` from fields of wrap/2 or more, and reports fields of `wrap` or more.
Polynomial Unpack(size_t degree, size_t bits, double wrap, ByteView& in, unsigned& out_of_range) {
  const size_t size = PackedSize(degree, bits);
  ABSL_CHECK(in.size() >= size);
  const size_t direct = DirectGroups(size, bits);
  SecretArray<kTailSize> tail;
  std::memcpy(tail.data(), &in[direct * bits], size - direct * bits);
  Polynomial a(degree);
  out_of_range |= RunKernel([=, out = a.data(), tail = tail.data()]() LATTE_KERNEL {
    Vector<int64_t, kGroup> too_large = 0;
    for (size_t group = 0; group < degree / kGroup; ++group) {
      const Values x = ToDoubles(
          ReadGroup(group < direct ? &in[group * bits] : tail + (group - direct) * bits, bits));
      too_large |= x >= wrap;
      Store(x - (x >= wrap / 2 ? Values(wrap) : Values(0)), out + group * kGroup);
    }
    return static_cast<unsigned>(__builtin_reduce_or(too_large) & 1);
  });
  in = in.subspan(size);
  return a;
}

}  // namespace

std::span<uint8_t> PackIntegers(PolynomialView a, int bits, std::span<uint8_t> out) {
  return Pack(a, bits, 0, out);
}

Polynomial UnpackIntegers(size_t degree, int bits, ByteView& in) {
  unsigned never = 0;
  return Unpack(degree, bits, static_cast<double>(1ULL << bits), in, never);
}

std::span<uint8_t> PackResidues(const Ring& ring, PolynomialView a, std::span<uint8_t> out) {
  return Pack(a, ring.bits(), static_cast<double>(ring.modulus()), out);
}

Polynomial UnpackResidues(const Ring& ring, ByteView& in, unsigned& out_of_range) {
  return Unpack(ring.degree(), ring.bits(), static_cast<double>(ring.modulus()), in, out_of_range);
}

}  // namespace latte
