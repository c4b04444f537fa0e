#include "core/trapdoor/ldl_tree.h"

#include "core/ring/double_double.h"
#include "core/trapdoor/tree_steps.h"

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

constexpr size_t kBlock = LdlTree::kBlock;
// A lane for each leaf of a block.
using Probes = Vector<double, kBlock>;

// Walks a node of a block. In each lane one leaf has an error of 1, and the others have none.
// `shifts` gets what that does to each leaf's centre.
template <size_t kSize>
LATTE_INLINE void Probe(LdlTree::View tree, ComplexArray<const double> roots, size_t start,
                        Complex<Probes>* values, Complex<Probes>* shifts) {
  if constexpr (kSize == 1) {
    shifts[start % kBlock] = Scale(values[0], 1.0 / kBlock);
    values[0] = {};
    values[0].re[start % kBlock] = 1;
  } else {
    constexpr size_t kHalf = kSize / 2;
    Complex<Probes>* const odd = values + kHalf;
    const double* const skews = tree.Skews(start, kSize);
    const auto root = [=](size_t j) LATTE_KERNEL {
      const Complex<double> one = roots.Get<double>(kHalf + j);
      return Complex<Probes>{one.re, one.im};
    };
    for (size_t j = 0; j < kHalf; ++j) tree_steps::Split(root(j), values[j], odd[j]);
    Probe<kHalf>(tree, roots, start + kHalf, odd, shifts);
    for (size_t j = 0; j < kHalf; ++j) {
      tree_steps::Condition<Probes>(root(j), skews[j] * kBlock / kHalf, values[j], odd[j]);
    }
    Probe<kHalf>(tree, roots, start, values, shifts);
    for (size_t j = 0; j < kHalf; ++j) tree_steps::Merge<Probes>(skews[j], values[j], odd[j]);
  }
}

LATTE_INLINE void MultiplyOut(LdlTree::View tree, ComplexArray<const double> roots, double* out) {
  for (size_t start = 0; start < tree.leaves; start += kBlock) {
    Complex<Probes> values[kBlock] = {}, shifts[kBlock];
    Probe<kBlock>(tree, roots, start, values, shifts);
    for (size_t from = 1; from < kBlock; ++from) {
      for (size_t to = 0; to < from; ++to) {
        *out++ = shifts[to].re[from];
        *out++ = shifts[to].im[from];
      }
    }
  }
}

}  // namespace

LdlTree::LdlTree(Polynomial diagonal, double sigma, const SigmaWindow& window,
                 ComplexArray<const double> roots)
    : leaves_(diagonal.size() / 2),
      data_((4 + std::countr_zero(leaves_)) * (leaves_ / 2) + (kBlock - 1) * leaves_) {
  const double least = 0.5 / (window.sigma_max * window.sigma_max);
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
    MultiplyOut(tree, roots, data + (tree.Shifts(0, 1) - tree.data));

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
