#include "core/trapdoor/ldl_tree.h"

#include "core/ring/double_double.h"

namespace latte {
namespace {

// Replaces each node of `size` values by its two children. V is double or Lanes.
template <typename V>
LATTE_INLINE void SplitLevel(double* high, double* low, size_t leaves, size_t size, double* skews) {
  for (size_t start = 0; start < leaves; start += size) {
    for (size_t j = 0; j < size / 2; j += std::is_same_v<V, Lanes> ? kLanes : 1) {
      const size_t left = start + j, right = left + size / 2;
      const DoubleDouble<V> plus{Load<V>(high + left), Load<V>(low + left)};
      const DoubleDouble<V> minus{Load<V>(high + right), Load<V>(low + right)};
      const DoubleDouble<V> sum = Normalise(plus + minus), inverse = Reciprocal(sum);
      const DoubleDouble<V> harmonic = Normalise(plus * minus * inverse * 2.0);
      Store(ToDouble(Normalise(plus - minus) * inverse), skews + start / 2 + j);
      Store(sum.high * 0.5, high + left);
      Store(sum.low * 0.5, low + left);
      Store(harmonic.high, high + right);
      Store(harmonic.low, low + right);
    }
  }
}

}  // namespace

LdlTree::LdlTree(Polynomial diagonal, double sigma, const SigmaWindow& window)
    : leaves_(diagonal.size() / 2), data_((4 + std::countr_zero(leaves_)) * (leaves_ / 2)) {
  const double least = 0.5 / (window.sigma_max() * window.sigma_max());
  const double most = 0.5 / (window.sigma_min * window.sigma_min);
  misses_window_ = RunKernel([=, tree = view(), data = data_.data(), high = diagonal.data(),
                              sigma_min = window.sigma_min]() LATTE_KERNEL {
    double* low = high + tree.leaves;
    for (size_t size = tree.leaves; size >= 2; size /= 2) {
      double* skews = data + (tree.Skews(0, size) - tree.data);
      if (size / 2 >= kLanes) {
        SplitLevel<Lanes>(high, low, tree.leaves, size, skews);
      } else {
        SplitLevel<double>(high, low, tree.leaves, size, skews);
      }
    }

    // A leaf's own sigma is sigma / sqrt(D), but the sampler needs only its square.
    const DoubleDouble<Lanes> width{sigma, 0};
    const DoubleDouble<Lanes> scale = Reciprocal(width * width * 2.0);
    Vector<int64_t, kLanes> inside = -1;
    for (size_t i = 0; i < tree.leaves; i += kLanes) {
      const Lanes precision = ToDouble(DoubleDouble<Lanes>{Load(high + i), Load(low + i)} * scale);
      inside &= (precision >= least) & (precision <= most);
      Store(precision, data + i);
      Store(TermsFromPrecision(precision, sigma_min).penalty, data + tree.leaves + i);
    }
    return static_cast<unsigned>(~__builtin_reduce_and(inside) & 1);
  });
}

}  // namespace latte
