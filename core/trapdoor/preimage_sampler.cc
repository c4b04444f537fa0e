// The solution is (t - z) B, where t = (c, 0, ...) B^-1 and z is an integer row near t. Three
// things keep it precise although a delegated basis has a row of width 2^39:
//  - t is exact: it is r / q, with r the centred value of c adj(B) mod q.
//  - Only the terms that cross between rows need more than a double: see limb_product.h. Only
//    their fractions matter, and each row's sub-tree is walked in double.
//  - The solution is summed over the orthogonal rows, each times its centre minus its sample.
//    Nothing cancels there, so a double gives it to 2^-15, and rounding makes it exact.
#include "core/trapdoor/preimage_sampler.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>

#include "absl/log/absl_check.h"
#include "core/ring/fft.h"
#include "core/ring/modulus.h"
#include "core/ring/ternary.h"
#include "core/trapdoor/ff_sampling.h"
#include "core/trapdoor/gram_schmidt.h"

namespace latte {
namespace {

using Wide = DoubleDouble<Lanes>;

LockedVector<double> Lock(const Polynomial& a) { return {a.begin(), a.end()}; }

std::variant<LdlTree, TernaryTree> TreeOf(Polynomial diagonal, double sigma,
                                          const SigmaWindow& window) {
  if (IsTernary(diagonal.size())) return TernaryTree(diagonal, sigma, window);
  return LdlTree(std::move(diagonal), sigma, window, FftRoots());
}

// The cofactor of entry (row, 0), as NTT values.
Polynomial Cofactor(const Ring& ring, const Basis& basis, size_t row) {
  const size_t rank = basis.size();
  const PolynomialRow &next = basis[(row + 1) % rank], &last = basis[(row + 2) % rank];
  if (rank == 2)
    return ring.Product(ring.NttOf(next[1]), Polynomial(ring.degree(), row == 0 ? 1 : -1));
  Polynomial cofactor = ring.Product(ring.NttOf(next[1]), ring.NttOf(last[2]));
  ring.SubtractProduct(ring.NttOf(next[2]), ring.NttOf(last[1]), cofactor);
  return cofactor;
}

// r / q to double-double precision, with no division of a secret.
LATTE_INLINE Wide Quotient(Lanes r, Modulus mod) {
  const Lanes high = r * mod.inverse;
  return {high, MulAdd(high, Lanes(-mod.q), r) * mod.inverse};
}

// Replaces r by r / q + shift, less the nearest integers. `shift` is wide, or empty for 0.
void TakeFractions(Modulus mod, PolynomialView shift, PolynomialSpan r) {
  RunKernel([=]() LATTE_KERNEL {
    for (size_t i = 0, n = r.size(); i < n; i += kLanes) {
      Wide sum = Quotient(Load(&r[i]), mod);
      if (!shift.empty()) sum = sum + Wide{Load(&shift[i]), Load(&shift[n + i])};
      Store((sum.high - Round(ToDouble(sum))) + sum.low, &r[i]);
    }
  });
}

// The spectra of the sum of the orthogonal rows, each times its error from LimbSpectra.
template <size_t kRank>
PolynomialRow Combine(const PolynomialRow& errors, const WovenSpectra& orthogonal, size_t n) {
  PolynomialRow sums;
  std::array<PolynomialView, kRank> in;
  std::array<ComplexArray<double>, kRank> out;
  for (size_t k = 0; k < kRank; ++k) {
    in[k] = errors[k];
    out[k] = AsComplex(sums.emplace_back(Unwritten(n)));
  }
  RunKernel([=, start = orthogonal.Read()]() LATTE_KERNEL {
    WovenSpectra::Reader entries = start;
    for (size_t i = 0; i < n / 2; i += kLineSize) {
      Complex<Line> sum[kRank] = {};
      for (const PolynomialView limbs : in) {
        Complex<Line> error = AsComplex(limbs.first(n)).Get<Line>(i);
        for (size_t at = n; at < limbs.size(); at += n) {
          error = error + AsComplex(limbs.subspan(at, n)).Get<Line>(i);
        }
        for (Complex<Line>& entry : sum) entry = AddProduct(entry, error, entries.Next());
      }
      for (size_t k = 0; k < kRank; ++k) out[k].Set(i, sum[k]);
    }
  });
  return sums;
}

void RoundToIntegers(PolynomialSpan a) {
  RunKernel([=]() LATTE_KERNEL {
    for (size_t i = 0; i < a.size(); i += kLanes) Store(Round(Load(&a[i])), &a[i]);
  });
}

// L is for the shifts that t - z causes. Row 1's centre minus its sample is that plus the shift
// that row 2 gave it, so row 2's factor for row 0 must take that part out again.
void DiscountMiddleRow(std::vector<PolynomialRow>& lower) {
  RunKernel([a = AsWideComplex(lower[2][1]), b = AsWideComplex(lower[1][0]),
             far = AsWideComplex(lower[2][0])]() LATTE_KERNEL {
    for (size_t i = 0; i < far.count; i += kLanes) far.Set(i, far.Get(i) - a.Get(i) * b.Get(i));
  });
}

}  // namespace

absl::StatusOr<PreimageSampler> PreimageSampler::Create(const Ring& ring,
                                                        std::span<const PolynomialView> public_row,
                                                        const Basis& basis, double sigma,
                                                        std::span<const SigmaWindow> windows) {
  ABSL_CHECK(basis.size() >= 2 && basis.size() <= kMaxRank && basis.size() == windows.size());
  // The three verdicts are public: they are the same for every basis that is ever used.
  unsigned outside = 0;
  for (const PolynomialRow& row : basis) {
    outside |= Differs(ring.Syndrome(row, public_row), Polynomial(ring.degree()));
  }
  if (Declassified(outside) != 0) return absl::DataLossError("a row is not in the lattice");

  // Lattice rows have a determinant that q divides, so a rough match is an exact one.
  GramSchmidt root = Orthogonalise(basis, ring.modulus());
  if (!Declassified(root.determinant_error < static_cast<double>(ring.modulus()) / 4)) {
    return absl::DataLossError("the determinant is not q");
  }

  if (basis.size() == 3) DiscountMiddleRow(root.lower);
  PolynomialRow orthogonal;
  for (PolynomialRow& row : root.orthogonal) std::ranges::move(row, std::back_inserter(orthogonal));
  PreimageSampler sampler(ring, orthogonal);
  unsigned misses_window = 0;
  for (size_t i = 0; i < basis.size(); ++i) {
    Row row{.cofactor = Lock(Cofactor(ring, basis, i)),
            .limbs = i > 0 ? LimbsFor(windows[i].sigma_max) : 0,
            .shifts = {},
            .tree = TreeOf(std::move(root.diagonal[i]), sigma, windows[i]),
            .leaf_sampler = WindowSampler(windows[i])};
    for (Polynomial& a : root.lower[i]) row.shifts.emplace_back(row.limbs, std::move(a));
    misses_window |= std::visit([](const auto& tree) { return tree.misses_window(); }, row.tree);
    sampler.rows_.push_back(std::move(row));
  }
  if (Declassified(misses_window) != 0) {
    return absl::DataLossError("a leaf of the ffLDL tree is outside the sampler's window");
  }
  return sampler;
}

PolynomialRow PreimageSampler::Sample(PolynomialView target, RandomStream& random,
                                      PolynomialRow* offsets) const {
  const size_t n = ring_->degree(), rank = rows_.size();
  // What the rows that are sampled first add to each row's centre.
  PolynomialRow shifts(rank), errors(rank);
  if (offsets != nullptr) offsets->resize(rank);

  Polynomial centre = Unwritten(n), scratch = Unwritten(n), work = Unwritten(n);
  std::optional<LeafPools> pools;
  for (size_t i = rank; i-- > 0;) {
    const Row& row = rows_[i];
    ring_->Multiply(target, row.cofactor, scratch);
    ring_->FromNtt(scratch);
    ToLeafOrder(scratch, centre);
    if (i + 1 < rank) FinishProducts(shifts[i]);
    TakeFractions(Modulus(ring_->modulus()), shifts[i], centre);
    shifts[i] = Polynomial();
    Polynomial* const leaves = offsets != nullptr ? &(*offsets)[i] : nullptr;
    if (const auto* const tree = std::get_if<LdlTree>(&row.tree)) {
      if (!pools || row.leaf_sampler.window() != rows_[i + 1].leaf_sampler.window()) {
        pools.emplace(row.leaf_sampler, random);
      }
      FfSample(*tree, *pools, centre, work, i > 0 ? scratch : PolynomialSpan(), leaves);
      // The first row shifts no other, so the walk's own error is precise enough.
      if (i == 0) errors[0].swap(work);
    } else {
      scratch = FfSample(std::get<TernaryTree>(row.tree), row.leaf_sampler, centre, random, leaves);
    }
    if (errors[i].empty()) errors[i] = LimbSpectra(row.limbs, centre, scratch);
    for (size_t j = 0; j < i; ++j) row.shifts[j].Accumulate(errors[i], shifts[j]);
  }
  PolynomialRow solution = (rank == 2 ? Combine<2> : Combine<3>)(errors, orthogonal_, n);
  for (Polynomial& s : solution) {
    InverseFft(s);
    FromLeafOrder(s, scratch);
    RoundToIntegers(scratch);
    s.swap(scratch);
  }
  return solution;
}

}  // namespace latte
