#include "core/sampler/cdt/twin_cdt.h"

#include <cmath>

#include "absl/log/absl_check.h"
#include "core/sampler/cdt/reordering.h"
#include "core/sampler/cdt/tail_sum.h"

namespace latte {
namespace {

// A search compares this many tails of each twin at once.
constexpr int kWindow = 8;

LATTE_INLINE size_t CountAbove(const double* tails, double uniform) {
  return std::countr_one(MaskBits(Load<Vector<double, kWindow>>(tails) > uniform));
}

// Term d of a tail's series is at most (11 h / sigma)^d / d! of the tail, for a step h.
size_t TaylorTerms(double sigma, double step) {
  size_t terms = 0;
  for (double size = 1; size > 0x1p-56;) size *= 11 * step / sigma / ++terms;
  return terms;
}

}  // namespace

TwinCdt::TwinCdt(double sigma, TwinFallback fallback, size_t cells)
    : sigma_(sigma), fallback_(fallback), cells_(cells) {
  ABSL_CHECK(sigma >= 2 && sigma <= 128) << "Twin-CDT's sigma is outside [2, 128]";
  ABSL_CHECK(cells >= 1 && cells <= 256) << "Twin-CDT's cells are outside [1, 256]";
  stride_ = TailCount(sigma) + kWindow;
  tails_.resize((cells + 1) * stride_);
  for (size_t table = 0; table <= cells; ++table) {
    std::ranges::copy(TailSeries(sigma, 0.5 * table / cells), &tails_[table * stride_]);
  }
  BuildGuide();
  if (fallback != TwinFallback::kTaylor) return;
  terms_ = TaylorTerms(sigma, CellMiddle(0));
  for (size_t cell = 0; cell < cells; ++cell) {
    series_.push_back(TailSeries(sigma, CellMiddle(cell), terms_));
  }
}

void TwinCdt::BuildGuide() {
  // A uniform value can round up to 1, which gets a slice of its own.
  const size_t slices = std::bit_ceil(static_cast<size_t>(8 * sigma_));
  const double* last_table = &tails_[cells_ * stride_];
  guide_.resize(slices + 1);
  uint16_t rank = 0;
  for (size_t slice = slices; slice-- > 0;) {
    while (std::min(tails_[rank], last_table[rank]) * slices > slice + 1) ++rank;
    guide_[slice] = rank;
  }
}

size_t TwinCdt::table_bytes() const {
  const size_t doubles = tails_.size() + cells_ * TailCount(sigma_) * terms_;
  return doubles * sizeof(double) + guide_.size() * sizeof(uint16_t);
}

bool TwinCdt::IsBelowTail(double uniform, double centre, size_t cell, size_t rank) const {
  if (fallback_ == TwinFallback::kTaylor) {
    const double step = centre - CellMiddle(cell);
    double tail = 0;
    for (size_t d = terms_; d-- > 0;) tail = tail * step + series_[cell][rank * terms_ + d];
    return uniform < tail;
  }
  if (fallback_ == TwinFallback::kLazy) {
    const double rough = RoughTailVartime(sigma_, centre, rank);
    if (std::abs(uniform - rough) > kRoughTailRelativeError * rough) return uniform < rough;
  }
  return uniform < TailVartime(sigma_, centre, rank);
}

LATTE_INLINE size_t TwinCdt::Rank(double uniform, double centre) const {
  const size_t cell =
      std::min<size_t>(static_cast<int>(2 * centre * static_cast<int>(cells_)), cells_ - 1);
  const double* twin = &tails_[cell * stride_];
  size_t rank = guide_[static_cast<int>(uniform * static_cast<int>(guide_.size() - 1))];
  while (true) {
    const size_t first = CountAbove(twin + rank, uniform);
    const size_t second = CountAbove(twin + stride_ + rank, uniform);
    rank += std::min(first, second);
    if (first != second) [[unlikely]] {
      if (!IsBelowTail(uniform, centre, cell, rank)) return rank;
      ++rank;
    } else if (first < kWindow) [[likely]] {
      return rank;
    }
  }
}

void TwinCdt::SampleVartime(RandomStream& random, PolynomialView centres,
                            PolynomialSpan out) const {
  ABSL_CHECK(centres.size() == out.size());
  FillByBatches(random, out, [=, this](const TableBits& bits, size_t start) LATTE_KERNEL {
    double padded[kBatchSize] = {};
    const bool whole_batch = start + kBatchSize <= centres.size();
    if (!whole_batch) std::ranges::copy(centres.subspan(start), padded);
    const FoldedCentre centre(Load<Batch>(whole_batch ? &centres[start] : padded));
    ABSL_CHECK(MaskBits(__builtin_elementwise_abs(centre.whole) <= 0x1p50) == 0xFFFF)
        << "a centre is not below 2^50";
    double uniforms[kBatchSize], fractions[kBatchSize];
    uint64_t ranks[kBatchSize];
    Store(bits.Uniform(), uniforms);
    Store(centre.fraction, fractions);
    for (int i = 0; i < kBatchSize; ++i) ranks[i] = Rank(uniforms[i], fractions[i]);
    return centre.IntegerOfRank(Load<BatchWords>(ranks));
  });
}

}  // namespace latte
