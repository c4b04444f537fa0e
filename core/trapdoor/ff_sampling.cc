// The walk is linear in the target, so the target stays in coefficients and joins at the leaves.
// One array is transformed in place: on the way down a node's part of it holds the shift that
// earlier samples give to its centres, and on the way up it holds centre minus sample.
#include "core/trapdoor/ff_sampling.h"

#include <array>

#include "core/ring/fft.h"

namespace latte {
namespace {

template <typename V>
LATTE_INLINE void Split(Complex<V> root, Complex<V>& even, Complex<V>& odd) {
  const Complex<V> difference = even - odd;
  even = Scale(even + odd, 0.5);
  odd = difference * Scale(Conjugate(root), 0.5);
}

// Shifts the even half's centres by L times the odd half's error, and keeps root * error.
template <typename V>
LATTE_INLINE void Condition(Complex<V> root, V skew, Complex<V>& even, Complex<V>& odd) {
  odd = odd * root;
  even = {MulAdd(skew, odd.re, even.re), MulAdd(skew, odd.im, even.im)};
}

// Takes the shift of Condition out of the even half's error again.
template <typename V>
LATTE_INLINE void Merge(V skew, Complex<V>& even, Complex<V>& odd) {
  const V plus = 1 - skew, minus = -1 - skew;
  const Complex<V> first{MulAdd(plus, odd.re, even.re), MulAdd(plus, odd.im, even.im)};
  odd = {MulAdd(minus, odd.re, even.re), MulAdd(minus, odd.im, even.im)};
  even = first;
}

struct Walk {
  // Nodes of at most one vector recurse in scalar registers.
  template <size_t kSize>
  LATTE_INLINE void SampleSmallNode(size_t start, Complex<double>* values) const {
    if constexpr (kSize == 1) {
      const Complex<double> centre = target.Get<double>(start) + values[0];
      const SigmaTerms<double> sigma = tree.Leaf(start);
      const Complex<double> sample{pools[0]->Sample(centre.re, sigma, values[0].re),
                                   pools[1]->Sample(centre.im, sigma, values[0].im)};
      samples.Set(start, sample);
      if (offsets.data != nullptr) [[unlikely]] {
        offsets.Set(start, values[0]);
      }
    } else {
      constexpr size_t kHalf = kSize / 2;
      Complex<double>* odd = values + kHalf;
      const double* skews = tree.Skews(start, kSize);
      for (size_t j = 0; j < kHalf; ++j) Split(roots.Get<double>(kHalf + j), values[j], odd[j]);
      SampleSmallNode<kHalf>(start + kHalf, odd);
      for (size_t j = 0; j < kHalf; ++j) {
        Condition(roots.Get<double>(kHalf + j), skews[j], values[j], odd[j]);
      }
      SampleSmallNode<kHalf>(start, values);
      for (size_t j = 0; j < kHalf; ++j) Merge(skews[j], values[j], odd[j]);
    }
  }

  LATTE_INLINE void SampleVector(size_t start) const {
    Complex<double> values[kLanes];
    for (size_t j = 0; j < kLanes; ++j) values[j] = work.Get<double>(start + j);
    SampleSmallNode<kLanes>(start, values);
    work.Set(start, Complex<Lanes>{{values[0].re, values[1].re, values[2].re, values[3].re},
                                   {values[0].im, values[1].im, values[2].im, values[3].im}});
  }

  template <typename Step>
  LATTE_INLINE void ForEachPair(size_t start, size_t size, Step step) const {
    const size_t half = size / 2;
    const double* skews = tree.Skews(start, size);
#pragma nounroll
    for (size_t j = 0; j < half; j += kLanes) {
      Complex<Lanes> even = work.Get(start + j), odd = work.Get(start + half + j);
      step(roots.Get(half + j), Load(skews + j), even, odd);
      work.Set(start + j, even);
      work.Set(start + half + j, odd);
    }
  }

  // The recursion as a loop over the leaves, last first, since a kernel cannot call itself.
  LATTE_INLINE void Run() const {
    using Values = Complex<Lanes>;
    for (size_t end = tree.leaves; true; end -= kLanes) {
      for (size_t size = end & -end; size > kLanes; size /= 2) {
        ForEachPair(end - size, size,
                    [](Values root, Lanes, Values& even, Values& odd)
                        LATTE_KERNEL { Split(root, even, odd); });
      }
      const size_t start = end - kLanes;
      SampleVector(start);
      if (start == 0) return;

      const size_t finished = start & -start;
      for (size_t size = 2 * kLanes; size <= finished; size *= 2) {
        ForEachPair(start, size, [](Values, Lanes skew, Values& even, Values& odd) LATTE_KERNEL {
          Merge(skew, even, odd);
        });
      }
      ForEachPair(start - finished, 2 * finished,
                  [](Values root, Lanes skew, Values& even, Values& odd)
                      LATTE_KERNEL { Condition(root, skew, even, odd); });
    }
  }

  LdlTree::View tree;
  ComplexArray<const double> roots, target;
  ComplexArray<double> work, samples, offsets;
  // A leaf's two samples have a pool each, so that neither waits for the other.
  std::array<CandidatePool*, 2> pools;
};

}  // namespace

Polynomial FfSample(const LdlTree& tree, const WindowSampler& sampler, PolynomialView target,
                    RandomStream& random, Polynomial* offsets) {
  Polynomial work(target.size()), samples(target.size());
  CandidatePool first(sampler, random), second(sampler, random);
  if (offsets != nullptr) offsets->resize(target.size());
  const Walk walk{.tree = tree.view(),
                  .roots = FftRoots(),
                  .target = AsComplex(target),
                  .work = AsComplex(work),
                  .samples = AsComplex(samples),
                  .offsets = offsets != nullptr ? AsComplex(*offsets) : ComplexArray<double>{},
                  .pools = {&first, &second}};
  RunKernel([walk]() LATTE_KERNEL { walk.Run(); });
  return samples;
}

}  // namespace latte
