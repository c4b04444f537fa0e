#include "core/schemes/latte/trapdoor.h"

#include <cmath>

#include "absl/log/absl_check.h"
#include "absl/status/status_macros.h"
#include "core/sampler/facct.h"
#include "core/schemes/latte/public_key_values.h"
#include "core/schemes/latte/secret_keys.h"
#include "core/trapdoor/length_reduction.h"

namespace latte {
namespace {

// About half of all attempts succeed, so only a fault can use these up.
constexpr int kMaxAttempts = 256;

// The width of a basis's sampled rows: sigma_0 for the root and sigma_1 for a department.
double RowSigma(const ParameterSet& set, size_t rank) {
  return rank == 2 ? FacctSampler::SigmaFor(set.facct_k) : set.sigma[0];
}

double MaxRowNorm(const ParameterSet& set, size_t rank) {
  return RowSigma(set, rank) * std::sqrt(static_cast<double>(rank * set.degree));
}

// A reduced last row is a combination of the others with coefficients in [-1/2, 1/2], and so
// about sqrt((rank - 1) n / 12) times as long as they are. The factor 1.5 is slack.
bool HasShortRows(const ParameterSet& set, const Basis& basis) {
  const size_t rank = basis.size();
  const double bound = MaxRowNorm(set, rank) * MaxRowNorm(set, rank);
  const double growth = 1.5 * 1.5 * static_cast<double>((rank - 1) * set.degree) / 12;
  unsigned too_long = SquaredNorm(basis.back()) > bound * growth;
  for (size_t i = 0; i + 1 < rank; ++i) too_long |= SquaredNorm(basis[i]) > bound;
  // The verdict is the same for every basis that is ever used.
  return Declassified(too_long) == 0;
}

// Adds the time that `work` takes to `total`.
template <typename Work>
auto Timed(std::chrono::nanoseconds& total, Work work) {
  const auto start = std::chrono::steady_clock::now();
  auto result = work();
  total += std::chrono::steady_clock::now() - start;
  return result;
}

}  // namespace

std::vector<SigmaWindow> LeafWindows(const ParameterSet& set, size_t level) {
  constexpr SigmaWindow kNarrow{.sigma_min = 1.14, .sigma_max = 1.65};
  if (level == 1) return {kNarrow, kNarrow};
  // The determinant is only q, so a delegated basis's last Gram-Schmidt vector is tiny.
  const SigmaWindow last =
      set.degree == 1024 ? SigmaWindow{4.2e10, 1.65 * 0x1p36} : SigmaWindow{2.8e11, 1.2 * 0x1p39};
  return {kNarrow, {.sigma_min = 1.38, .sigma_max = 2.4}, last};
}

NtruTrapdoor GenerateRootTrapdoor(const ParameterSet& set, RandomStream& random) {
  const FacctSampler sampler(set.facct_k);
  for (int attempt = 0;; ++attempt) {
    NtruTrapdoor root = GenerateNtruTrapdoor(
        RingOf(set), MaxRowNorm(set, 2), [&](PolynomialSpan out) { sampler.Sample(random, out); });
    const absl::Status status = Trapdoor::Create(set, {root.h}, root.basis).status();
    if (status.ok()) return root;
    ABSL_CHECK(attempt < kMaxAttempts) << "KeyGen keeps failing its own check: " << status;
  }
}

Trapdoor::Trapdoor(const ParameterSet& set, PolynomialRow public_row, PreimageSampler preimages)
    : set_(&set),
      ring_(&RingOf(set)),
      public_row_(std::move(public_row)),
      preimages_(std::move(preimages)),
      last_sampler_(set.sigma[level() - 1]) {}

absl::StatusOr<Trapdoor> Trapdoor::Create(const ParameterSet& set, PolynomialRow public_row,
                                          const Basis& basis) {
  const size_t level = public_row.size();
  if (!HasShortRows(set, basis)) return absl::DataLossError("a row is too long");
  ABSL_ASSIGN_OR_RETURN(PreimageSampler preimages,
                        PreimageSampler::Create(RingOf(set), ViewsOf(public_row), basis,
                                                set.sigma[level - 1], LeafWindows(set, level)));
  return Trapdoor(set, std::move(public_row), std::move(preimages));
}

PolynomialRow Trapdoor::Sample(PolynomialView a, PolynomialView target, RandomStream& random,
                               PolynomialRow* offsets) const {
  // This polynomial must be fresh: two solutions that share it differ by a short vector of our
  // own lattice.
  Polynomial last = Unwritten(ring_->degree());
  last_sampler_.Sample(random, last);
  Polynomial rest = CopyOf(target);
  ring_->SubtractProduct(ring_->NttOf(last), a, rest);
  PolynomialRow solution = preimages_.Sample(rest, random, offsets);
  solution.push_back(std::move(last));
  return solution;
}

absl::StatusOr<PolynomialRow> Trapdoor::Extract(PolynomialView a, PolynomialView b) const {
  RandomStream random = RandomStream::FromSystem();
  PolynomialRow key = Sample(a, b, random);
  std::vector<PolynomialView> public_row = ViewsOf(public_row_);
  public_row.push_back(a);
  // A sound sampler fails this less than once in 2^40 keys, so a failure is reported, not retried.
  if (!IsValidUserKey(*set_, public_row, b, key)) {
    return absl::InternalError(
        "a new key failed its own check and was withheld; if this happens "
        "again, test this machine's memory");
  }
  return key;
}

PolynomialRow Trapdoor::SampleBasisRow(PolynomialView a) const {
  const Polynomial zero(ring_->degree());
  const double max_norm = MaxRowNorm(*set_, 3);
  while (true) {
    RandomStream random = RandomStream::FromSystem();
    PolynomialRow row = Sample(a, zero, random);
    // A row's distribution does not depend on the root's basis. From here on it is the
    // department's secret, and goes through GMP.
    for (const Polynomial& s : row) Declassify(s.data(), s.size() * sizeof(double));
    if (SquaredNorm(row) <= max_norm * max_norm) return row;
  }
}

absl::StatusOr<Basis> Trapdoor::Delegate(PolynomialView a, DelegationCost& cost) const {
  if (level() >= set_->max_level) {
    return absl::FailedPreconditionError(
        "only the root of a latte-3 or latte-4 realm can delegate");
  }
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    ++cost.attempts;
    Basis basis = Timed(cost.sampling, [&] { return Basis{SampleBasisRow(a), SampleBasisRow(a)}; });
    std::optional<PolynomialRow> last =
        Timed(cost.ntru_solve, [&] { return CompleteModNtru(basis[0], basis[1], set_->modulus); });
    if (!last.has_value()) continue;
    basis.push_back(*std::move(last));
    const bool usable = Timed(cost.reduction, [&] {
      ReduceLastRow(basis);
      return Create(*set_, {public_row_[0], CopyOf(a)}, basis).ok();
    });
    if (usable) return basis;
  }
  return absl::InternalError("no delegated basis passed its own check; test this machine's memory");
}

}  // namespace latte
