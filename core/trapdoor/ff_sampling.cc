// The walk is linear in the target, so the target stays in coefficients and joins at the leaves.
// One array is transformed in place: on the way down a node's part of it holds the shift that
// earlier samples give to its centres, and on the way up it holds centre minus sample.
#include "core/trapdoor/ff_sampling.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "core/ring/fft.h"
#include "core/ring/fft_layers.h"
#include "core/ring/ternary_fft.h"
#include "core/trapdoor/tree_steps.h"
#include "core/trapdoor/woven_spectra.h"

namespace latte {
namespace {

using tree_steps::Condition, tree_steps::Merge, tree_steps::Split;
using Values = Complex<Lanes>;

constexpr size_t kBlock = LdlTree::kBlock;
// The smallest node that goes through memory.
constexpr size_t kTwig = 2 * kBlock;

// A large basis does not stay in the nearer caches.
LATTE_INLINE void Prefetch(const double* values, size_t count) {
  for (size_t i = 0; i < count; i += kLineSize) __builtin_prefetch(values + i);
}

template <int... kLane>
LATTE_INLINE Values Pick(Values a, Values b) {
  return {__builtin_shufflevector(a.re, b.re, kLane...),
          __builtin_shufflevector(a.im, b.im, kLane...)};
}

// Each deals the values of two nodes so that a butterfly has its two in one lane, and is its own
// inverse.
LATTE_INLINE void DealHalves(Values& a, Values& b) {
  std::tie(a, b) = std::pair(Pick<0, 1, 4, 5>(a, b), Pick<2, 3, 6, 7>(a, b));
}
LATTE_INLINE void DealSingles(Values& a, Values& b) {
  std::tie(a, b) = std::pair(Pick<0, 4, 2, 6>(a, b), Pick<1, 5, 3, 7>(a, b));
}

// The transform of a block, between its spectrum's two halves and its even and odd leaves.
struct BlockFft {
  LATTE_INLINE explicit BlockFft(ComplexArray<const double> roots)
      : eight(roots.Get(4)),
        four(Pick<2, 3, 2, 3>(roots.Get(0), {})),
        two(Pick<1, 1, 1, 1>(roots.Get(0), {})) {}

  // Gives kBlock times the leaves.
  LATTE_INLINE void ToLeaves(Values& a, Values& b) const {
    Split(eight, a, b);
    DealHalves(a, b);
    Split(four, a, b);
    DealSingles(a, b);
    Split(two, a, b);
  }

  LATTE_INLINE void FromLeaves(Values& a, Values& b) const {
    fft_layers::Butterfly<true>(two, a, b);
    DealSingles(a, b);
    fft_layers::Butterfly<true>(four, a, b);
    DealHalves(a, b);
    fft_layers::Butterfly<true>(eight, a, b);
  }

  Values eight, four, two;
};

// The even or the odd leaves of a block.
LATTE_INLINE Values EveryOther(const Pair* leaves) {
  return {{leaves[0][0], leaves[2][0], leaves[4][0], leaves[6][0]},
          {leaves[0][1], leaves[2][1], leaves[4][1], leaves[6][1]}};
}

template <bool kTernary>
struct Walk {
  using Loans = std::array<CandidatePool::Loan, 2>;

  // What the shifts of a node of `size` leaves have been multiplied by.
  LATTE_INLINE double ScaleOf(size_t size) const {
    return static_cast<double>(static_cast<int64_t>(tree.leaves >> std::countr_zero(size)));
  }

  // A leaf is a + b omega. Rows of equal b are sqrt(3)/2 apart, so b has 3/4 of the precision, and
  // each row lies half a step along from the last. `shift` is along 1 and i, but the target and
  // the sample are along 1 and omega. `error` counts rows in its second part.
  LATTE_INLINE bool SampleHexagonalLeaf(size_t leaf, Loans& loans, Pair shift, Pair& error) const {
    const Complex<double> centre = target.Get<double>(leaf);
    const SigmaTerms<double> sigma = tree.Leaf(leaf);
    const double b_centre = MulAdd(shift[1], 1 / kHalfRootThree.high, centre.im);
    double a = 0, b = 0, a_error = 0, b_error = 0;
    if (!loans[1].Sample(b_centre, {0.75 * sigma.precision, sigma.penalty}, b, b_error))
      return false;
    const double a_centre =
        MulAdd(b_error, 0.5, MulAdd(centre.im - b_centre, 0.5, centre.re + shift[0]));
    if (!loans[0].Sample(a_centre, sigma, a, a_error)) return false;
    samples.Set(leaf, Complex<double>{a, b});
    error = {a_error, b_error};
    return true;
  }

  // Takes the leaves' centres, or only their shifts if they are hexagonal, and gives each `error`
  // as if the block's own leaves had shifted none. False as soon as a loan runs out.
  LATTE_INLINE bool SampleLeaves(size_t start, Loans& loans, const Pair (&given)[kBlock],
                                 Pair (&errors)[kBlock]) const {
    Pair centres[kBlock];
    std::copy_n(given, kBlock, centres);
#pragma unroll
    for (size_t done = 0; done < kBlock; ++done) {
      const size_t k = kBlock - 1 - done, leaf = start + k;
      Pair error;
      if (kTernary ? !SampleHexagonalLeaf(leaf, loans, centres[k], error)
                   : !loans[0].SampleWith(loans[1], centres[k], tree.Leaf(leaf), error)) {
        return false;
      }
      if (offsets.data != nullptr) [[unlikely]] {
        offsets.Set(leaf, Complex<double>{error[0], error[1]});
      }
      if (kTernary) error[1] *= kHalfRootThree.high;
      const Pair turned = error.s10 * Pair{-1, 1};
      const double* const factors = tree.Shifts(start, k);
#pragma unroll
      for (size_t j = kBlock; j-- > 0;) {
        if (j >= k) continue;
        centres[j] = MulAdd<Pair>(turned, factors[2 * j + 1],
                                  MulAdd<Pair>(error, factors[2 * j], centres[j]));
      }
      errors[k] = error - (centres[k] - given[k]);
    }
    return true;
  }

  // Takes the two halves of a block's shifts, and leaves its errors there.
  LATTE_INLINE void SampleBlock(size_t start, Values& a, Values& b) const {
    const BlockFft fft(roots);
    fft.ToLeaves(a, b);
    const Values low = kTernary ? Values{} : target.Get(start);
    const Values high = kTernary ? Values{} : target.Get(start + kLanes);
    a = AddScaled(Pick<0, 2, 4, 6>(low, high), a, Lanes(unscale));
    b = AddScaled(Pick<1, 3, 5, 7>(low, high), b, Lanes(unscale));
    Pair centres[kBlock], errors[kBlock];
    for (size_t j = 0; j < kLanes; ++j) {
      centres[2 * j] = {a.re[j], a.im[j]};
      centres[2 * j + 1] = {b.re[j], b.im[j]};
    }
    Loans loans = {pools[0]->Lend(), pools[1]->Lend()};
    while (!SampleLeaves(start, loans, centres, errors)) [[unlikely]] {
      for (size_t i = 0; i < pools.size(); ++i) pools[i]->Cancel(loans[i]);
      loans = {pools[0]->Lend(), pools[1]->Lend()};
    }
    for (size_t i = 0; i < pools.size(); ++i) pools[i]->Settle(loans[i]);
    // The last error to come adds the same to every value, so the transform need not wait for it.
    const Pair last = std::exchange(errors[0], 0);
    Values even = EveryOther(errors), odd = EveryOther(errors + 1);
    // A sample is its centre less its error, which even in the widest row is known to 2^-6.
    if (!kTernary && samples.count > 0) {
      a = a - even - Values{{last[0], 0, 0, 0}, {last[1], 0, 0, 0}};
      b = b - odd;
      DealSingles(a, b);
      DealHalves(a, b);
      samples.Set(start, Values{Round(a.re), Round(a.im)});
      samples.Set(start + kLanes, Values{Round(b.re), Round(b.im)});
    }
    fft.FromLeaves(even, odd);
    a = even + Values{last[0], last[1]};
    b = odd + Values{last[0], last[1]};
  }

  LATTE_INLINE void SampleTwig(size_t start) const {
    const double* const skews = tree.Skews(start, kTwig);
    Prefetch(tree.Shifts(std::max(start, kTwig) - kTwig, 1), kTwig * (kBlock - 1));
    Values even[2], odd[2];
    for (size_t i = 0; i < 2; ++i) {
      even[i] = work.Get(start + i * kLanes);
      odd[i] = work.Get(start + kBlock + i * kLanes);
      Split(roots.Get(kBlock + i * kLanes), even[i], odd[i]);
    }
    SampleBlock(start + kBlock, odd[0], odd[1]);
    for (size_t i = 0; i < 2; ++i) {
      Condition(roots.Get(kBlock + i * kLanes), Load(skews + i * kLanes) * ScaleOf(kBlock), even[i],
                odd[i]);
    }
    SampleBlock(start, even[0], even[1]);
    for (size_t i = 0; i < 2; ++i) {
      Merge(Load(skews + i * kLanes), even[i], odd[i]);
      work.Set(start + i * kLanes, even[i]);
      work.Set(start + kBlock + i * kLanes, odd[i]);
    }
  }

  // A cache line at a time: the two halves of a large node fall in the same sets.
  template <typename Step>
  LATTE_INLINE void ForEachPair(size_t start, size_t size, Step step) const {
    const size_t half = size / 2;
    const double* skews = tree.Skews(start, size);
#pragma nounroll
    for (size_t j = 0; j < half; j += kLineSize) {
      Complex<Line> even = work.Get<Line>(start + j), odd = work.Get<Line>(start + half + j);
      step(roots.Get<Line>(half + j), Load<Line>(skews + j), even, odd);
      work.Set(start + j, even);
      work.Set(start + half + j, odd);
    }
  }

  // Merges the nodes that begin at `start`, from the smallest to that of `largest` leaves.
  LATTE_INLINE void MergeUpTo(size_t start, size_t largest) const {
    for (size_t size = 2 * kTwig; size <= largest; size *= 2) {
      ForEachPair(start, size, [](auto, Line skew, auto& even, auto& odd) LATTE_KERNEL {
        Merge(skew, even, odd);
      });
    }
  }

  // Splits the nodes that end at `end`, from that of `largest` leaves to the smallest.
  LATTE_INLINE void SplitDownFrom(size_t end, size_t largest) const {
    for (size_t size = largest; size > kTwig; size /= 2) {
      Prefetch(tree.Skews(end - size, size), size / 2);
      ForEachPair(end - size, size, [](auto root, Line, auto& even, auto& odd) LATTE_KERNEL {
        Split(root, even, odd);
      });
    }
  }

  // Between two sisters of `size` leaves that meet at `start`: the last merge of the later one, the
  // shift that it gives, and the first split of the earlier one, all in one pass.
  LATTE_INLINE void Cross(size_t start, size_t size) const {
    const size_t half = size / 2, before = start - size;
    const double* const inner = tree.Skews(start, size);
    const double* const outer = tree.Skews(before, 2 * size);
    const double scale = ScaleOf(size);
    Prefetch(tree.Skews(before, size), half);
    for (size_t j = 0; j < half; j += kLanes) {
      Values even[2] = {work.Get(before + j), work.Get(before + half + j)};
      Values odd[2] = {work.Get(start + j), work.Get(start + half + j)};
      const Values root = roots.Get(size + j);
      Merge(Load(inner + j), odd[0], odd[1]);
      Condition(root, Load(outer + j) * scale, even[0], odd[0]);
      Condition({-root.im, root.re}, Load(outer + half + j) * scale, even[1], odd[1]);
      Split(roots.Get(half + j), even[0], even[1]);
      for (size_t k = 0; k < 2; ++k) {
        work.Set(before + k * half + j, even[k]);
        work.Set(start + k * half + j, odd[k]);
      }
    }
  }

  // The recursion as a loop over the leaves, last first, since a kernel cannot call itself.
  LATTE_INLINE void Run() const {
    // Only a ternary part begins with shifts.
    if (kTernary) SplitDownFrom(tree.leaves, tree.leaves);
    for (size_t start = tree.leaves - kTwig; true; start -= kTwig) {
      SampleTwig(start);
      if (start == 0) return;

      const size_t finished = start & -start;
      if (finished == kTwig) {
        ForEachPair(start - kTwig, 2 * kTwig,
                    [scale = ScaleOf(kTwig)](auto root, Line skew, auto& even, auto& odd)
                        LATTE_KERNEL { Condition(root, skew * scale, even, odd); });
        continue;
      }
      MergeUpTo(start, finished / 2);
      Cross(start, finished);
      SplitDownFrom(start, finished / 2);
    }
  }

  LdlTree::View tree;
  ComplexArray<const double> roots, target;
  ComplexArray<double> work, samples, offsets;
  std::array<CandidatePool*, 2> pools;
  double unscale = 1 / ScaleOf(1);
};

constexpr size_t kPart = kTernaryPartSize;

template <typename Doubles>
auto PartOf(Doubles& doubles, size_t part) {
  auto whole = AsComplex(doubles);
  whole.data += part * kPart;
  return whole;
}

// Gives part 1 or 0 of a ternary node the shift that the errors of the later parts cause.
LATTE_INLINE void ConditionPart(size_t part, ComplexArray<const double> lower,
                                ComplexArray<double> work) {
  for (size_t j = 0; j < kPart; j += kLanes) {
    const Complex<Lanes> last = work.Get(2 * kPart + j);
    Complex<Lanes> shift = last * lower.Get(2 * kPart + j);
    // Part 1's walk has left its own shift in its error.
    if (part == 0)
      shift = (work.Get(kPart + j) - shift) * lower.Get(j) + last * lower.Get(kPart + j);
    work.Set(part * kPart + j, shift);
  }
}

}  // namespace

void FfSample(const LdlTree& tree, LeafPools& pools, PolynomialView target, PolynomialSpan work,
              PolynomialSpan samples, Polynomial* offsets) {
  std::ranges::fill(work, 0.0);
  if (offsets != nullptr) offsets->resize(target.size());
  const Walk<false> walk{
      .tree = tree.view(),
      .roots = FftRoots(),
      .target = AsComplex(target),
      .work = AsComplex(work),
      .samples = AsComplex(samples),
      .offsets = offsets != nullptr ? AsComplex(*offsets) : ComplexArray<double>{},
      .pools = {&pools.first, &pools.second}};
  RunKernel([walk]() LATTE_KERNEL {
    walk.Run();
    if (walk.samples.count == 0) walk.MergeUpTo(0, walk.tree.leaves);
  });
}

Polynomial FfSample(const TernaryTree& tree, const WindowSampler& sampler, PolynomialView target,
                    RandomStream& random, Polynomial* offsets) {
  Polynomial work(target.size()), samples = Unwritten(target.size());
  CandidatePool along_one(sampler, random), along_omega(tree.omega_sampler(), random);
  if (offsets != nullptr) offsets->resize(target.size());
  for (size_t part = 3; part-- > 0;) {
    const Walk<true> walk{
        .tree = tree.child(part).view(),
        .roots = TernaryFftRoots(),
        .target = PartOf(target, part),
        .work = PartOf(work, part),
        .samples = PartOf(samples, part),
        .offsets = offsets != nullptr ? PartOf(*offsets, part) : ComplexArray<double>{},
        .pools = {&along_one, &along_omega}};
    RunKernel([walk, part, lower = tree.lower(), whole = AsComplex(work)]() LATTE_KERNEL {
      if (part < 2) ConditionPart(part, lower, whole);
      walk.Run();
      if (part > 0) walk.MergeUpTo(0, kPart);
    });
  }
  return samples;
}

}  // namespace latte
