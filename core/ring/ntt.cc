// Nothing is reduced between layers. Going forward a value grows by at most q a layer. Going back
// it doubles, to at most 2^11 q < 2^50. Both stay within what Modulus::Multiply takes.
#include "core/ring/ntt.h"

#include <bit>

namespace latte {
namespace {

enum class Direction { kForward, kInverse };

template <Direction kDirection>
LATTE_INLINE void Butterfly(Modulus mod, Lanes root, Lanes& a, Lanes& b) {
  if constexpr (kDirection == Direction::kForward) {
    const Lanes product = mod.Multiply(b, root);
    b = a - product;
    a += product;
  } else {
    const Lanes difference = a - b;
    a += b;
    b = mod.Multiply(difference, root);
  }
}

// Two layers on four values: one block's root, then the roots of its two halves.
template <Direction kDirection>
LATTE_INLINE void TwoLayers(Modulus mod, Lanes whole, Lanes left, Lanes right, Lanes (&x)[4]) {
  if constexpr (kDirection == Direction::kInverse) {
    Butterfly<kDirection>(mod, left, x[0], x[1]);
    Butterfly<kDirection>(mod, right, x[2], x[3]);
  }
  Butterfly<kDirection>(mod, whole, x[0], x[2]);
  Butterfly<kDirection>(mod, whole, x[1], x[3]);
  if constexpr (kDirection == Direction::kForward) {
    Butterfly<kDirection>(mod, left, x[0], x[1]);
    Butterfly<kDirection>(mod, right, x[2], x[3]);
  }
}

// The layer that has one block, needed alone when the number of layers is odd.
template <Direction kDirection>
LATTE_INLINE void OutermostLayer(Modulus mod, PolynomialView roots, PolynomialSpan a) {
  const size_t half = a.size() / 2;
  const Lanes root = roots[1];
  for (size_t i = 0; i < half; i += kLanes) {
    Lanes low = Load(&a[i]), high = Load(&a[half + i]);
    Butterfly<kDirection>(mod, root, low, high);
    Store(low, &a[i]);
    Store(high, &a[half + i]);
  }
}

// The two layers that have `blocks` and 2 `blocks` blocks, each at least a vector long.
template <Direction kDirection>
LATTE_INLINE void OuterLayers(Modulus mod, PolynomialView roots, size_t blocks, PolynomialSpan a) {
  const size_t quarter = a.size() / blocks / 4;
  for (size_t block = 0; block < blocks; ++block) {
    const size_t node = blocks + block;
    const Lanes whole = roots[node], left = roots[2 * node], right = roots[2 * node + 1];
    double* start = &a[4 * quarter * block];
    for (size_t i = 0; i < quarter; i += kLanes) {
      Lanes x[4];
      for (size_t k = 0; k < 4; ++k) x[k] = Load(start + k * quarter + i);
      TwoLayers<kDirection>(mod, whole, left, right, x);
      for (size_t k = 0; k < 4; ++k) Store(x[k], start + k * quarter + i);
    }
  }
}

// The two layers within blocks of four values. Transposing gives each lane a block.
template <Direction kDirection>
LATTE_INLINE void InnerLayers(Modulus mod, PolynomialView roots, PolynomialSpan a) {
  const size_t blocks = a.size() / 4;
  for (size_t block = 0; block < blocks; block += kLanes) {
    Lanes x[4];
    for (size_t k = 0; k < 4; ++k) x[k] = Load(&a[4 * (block + k)]);
    Transpose(x[0], x[1], x[2], x[3]);
    TwoLayers<kDirection>(mod, Load(&roots[blocks + block]), Load(&roots[2 * blocks + block]),
                          Load(&roots[3 * blocks + block]), x);
    Transpose(x[0], x[1], x[2], x[3]);
    for (size_t k = 0; k < 4; ++k) Store(x[k], &a[4 * (block + k)]);
  }
}

bool HasOddLayerCount(size_t degree) { return std::countr_zero(degree) % 2 != 0; }

}  // namespace

size_t NttRootIndex(size_t exponent, size_t degree) {
  const size_t node = __builtin_bitreverse64(exponent) >> (64 - std::countr_zero(degree));
  if (node < degree / 2) return node;
  // The last layer keeps its left and right roots apart, so that InnerLayers loads them whole.
  return degree / 2 + (node % 2) * (degree / 4) + (node - degree / 2) / 2;
}

void ForwardNtt(Modulus mod, PolynomialView roots, PolynomialSpan a) {
  const bool odd = HasOddLayerCount(a.size());
  RunKernel([=]() LATTE_KERNEL {
    if (odd) OutermostLayer<Direction::kForward>(mod, roots, a);
    for (size_t blocks = odd ? 2 : 1; blocks < a.size() / 4; blocks *= 4) {
      OuterLayers<Direction::kForward>(mod, roots, blocks, a);
    }
    InnerLayers<Direction::kForward>(mod, roots, a);
    for (size_t i = 0; i < a.size(); i += kLanes) Store(mod.Reduce(Load(&a[i])), &a[i]);
  });
}

void InverseNtt(Modulus mod, PolynomialView inverse_roots, double inverse_degree,
                PolynomialSpan a) {
  const bool odd = HasOddLayerCount(a.size());
  RunKernel([=]() LATTE_KERNEL {
    InnerLayers<Direction::kInverse>(mod, inverse_roots, a);
    for (size_t blocks = a.size() / 16; blocks >= 1; blocks /= 4) {
      OuterLayers<Direction::kInverse>(mod, inverse_roots, blocks, a);
    }
    if (odd) OutermostLayer<Direction::kInverse>(mod, inverse_roots, a);
    for (size_t i = 0; i < a.size(); i += kLanes) {
      Store(mod.Reduce(mod.Multiply(Load(&a[i]), Lanes(inverse_degree))), &a[i]);
    }
  });
}

}  // namespace latte
