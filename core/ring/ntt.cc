// Going forward a value grows by at most q a layer. Going back it doubles, to 2^11 q < 2^50 after
// eleven layers, and only a longer transform reduces it on the way. Both stay within what
// Modulus::Multiply takes.
#include "core/ring/ntt.h"

#include <bit>
#include <utility>

namespace latte {
namespace {

enum class Direction { kForward, kInverse };

// The table has a root for each block of the wide layers, then one for each butterfly of the rest.
constexpr size_t NarrowRootsStart(size_t half, size_t degree) {
  return degree / 16 + std::countr_zero(half) * (degree / 2);
}

template <Direction kDirection>
LATTE_INLINE void Butterfly(Modulus mod, Batch root, Batch& a, Batch& b) {
  if constexpr (kDirection == Direction::kForward) {
    const Batch product = mod.Multiply(b, root);
    b = a - product;
    a += product;
  } else {
    const Batch difference = a - b;
    a += b;
    b = mod.Multiply(difference, root);
  }
}

// The layer whose butterflies are `half` apart, for `half` of at least a Batch.
template <Direction kDirection>
LATTE_INLINE void WideLayer(Modulus mod, PolynomialView roots, size_t half, PolynomialView from,
                            PolynomialSpan a) {
  const double* root = &roots[a.size() / 2 >> std::countr_zero(half)];
  for (size_t start = 0; start < a.size(); start += 2 * half, ++root) {
    const Batch factor = *root;
    for (size_t i = start; i < start + half; i += kBatchSize) {
      Batch low = Load<Batch>(&from[i]), high = Load<Batch>(&from[half + i]);
      Butterfly<kDirection>(mod, factor, low, high);
      Store(low, &a[i]);
      Store(high, &a[half + i]);
    }
  }
}

// Deals runs of kRun lanes from `a` and `b` so that `a` gets the even runs and `b` the odd ones.
// It is its own inverse.
template <int kRun, int... kLane>
LATTE_INLINE void Deal(Batch& a, Batch& b, std::integer_sequence<int, kLane...> /*lanes*/) {
  const Batch even =
      __builtin_shufflevector(a, b, ((kLane & kRun) != 0 ? 16 + kLane - kRun : kLane)...);
  b = __builtin_shufflevector(a, b, ((kLane & kRun) != 0 ? 16 + kLane : kLane + kRun)...);
  a = even;
}

// The layer whose butterflies are kHalf apart, within each 32 values. The table holds its roots
// lane by lane, in the order that Deal leaves.
template <Direction kDirection, int kHalf>
LATTE_INLINE void NarrowLayer(Modulus mod, PolynomialView roots, PolynomialSpan a) {
  constexpr auto kAllLanes = std::make_integer_sequence<int, 16>();
  const double* root = &roots[NarrowRootsStart(kHalf, a.size())];
  for (size_t i = 0; i < a.size(); i += 32) {
    Batch low = Load<Batch>(&a[i]), high = Load<Batch>(&a[i + 16]);
    Deal<kHalf>(low, high, kAllLanes);
    Butterfly<kDirection>(mod, Load<Batch>(root + i / 2), low, high);
    Deal<kHalf>(low, high, kAllLanes);
    Store(low, &a[i]);
    Store(high, &a[i + 16]);
  }
}

LATTE_INLINE void ReduceAll(Modulus mod, PolynomialSpan a) {
  for (size_t i = 0; i < a.size(); i += kBatchSize) Store(mod.Reduce(Load<Batch>(&a[i])), &a[i]);
}

}  // namespace

std::vector<double> ArrangeNttRoots(PolynomialView powers) {
  const size_t n = powers.size();
  const auto root_at = [&](size_t half, size_t position) {
    const size_t node = (n + position) >> std::countr_zero(2 * half);
    return powers[__builtin_bitreverse64(node) >> (64 - std::countr_zero(n))];
  };
  std::vector<double> roots(NarrowRootsStart(16, n));
  for (size_t half = 16; half < n; half *= 2) {
    for (size_t i = 0; i < n; i += 2 * half) roots[(n + i) / (2 * half)] = root_at(half, i);
  }
  for (size_t half = 1; half < 16; half *= 2) {
    for (size_t i = 0; i < n / 2; ++i) {
      const size_t lane = i % 16, position = 2 * i - lane + ((lane & half) != 0 ? 16 - half : 0);
      roots[NarrowRootsStart(half, n) + i] = root_at(half, position);
    }
  }
  return roots;
}

void ForwardNtt(Modulus mod, PolynomialView roots, PolynomialView from, PolynomialSpan a) {
  RunKernel([=]() LATTE_KERNEL {
    constexpr Direction kForward = Direction::kForward;
    WideLayer<kForward>(mod, roots, a.size() / 2, from, a);
    for (size_t half = a.size() / 4; half >= 16; half /= 2)
      WideLayer<kForward>(mod, roots, half, a, a);
    NarrowLayer<kForward, 8>(mod, roots, a);
    NarrowLayer<kForward, 4>(mod, roots, a);
    NarrowLayer<kForward, 2>(mod, roots, a);
    NarrowLayer<kForward, 1>(mod, roots, a);
    ReduceAll(mod, a);
  });
}

void InverseNtt(Modulus mod, PolynomialView roots, double inverse_degree, PolynomialSpan a) {
  RunKernel([=]() LATTE_KERNEL {
    constexpr Direction kInverse = Direction::kInverse;
    NarrowLayer<kInverse, 1>(mod, roots, a);
    NarrowLayer<kInverse, 2>(mod, roots, a);
    NarrowLayer<kInverse, 4>(mod, roots, a);
    NarrowLayer<kInverse, 8>(mod, roots, a);
    for (size_t half = 16; half < a.size(); half *= 2) {
      if (half == 1 << 11) ReduceAll(mod, a);
      WideLayer<kInverse>(mod, roots, half, a, a);
    }
    for (size_t i = 0; i < a.size(); i += kBatchSize) {
      Store(mod.Reduce(mod.Multiply(Load<Batch>(&a[i]), Batch(inverse_degree))), &a[i]);
    }
  });
}

}  // namespace latte
