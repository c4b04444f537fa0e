// Every Gaussian sampler across its range of sigma, named SAMPLER/SIGMA. Each iteration is one
// call for 1024 samples, randomness included. plot.py draws the JSON output.
#include <benchmark/benchmark.h>

#include <cmath>
#include <string>

#include "absl/strings/str_format.h"
#include "core/sampler/cdt/reordered_cdt.h"
#include "core/sampler/cdt/twin_cdt.h"
#include "core/sampler/centred_sampler.h"
#include "core/sampler/convolution/convolution.h"
#include "core/sampler/cosac/cosac.h"
#include "core/sampler/facct.h"

namespace latte {
namespace {

constexpr size_t kCount = 1024;
constexpr double kSigmas[] = {1.4, 2, 4, 8, 16, 32, 128, 215, 2048, 32768, 1048576};

// `fill` takes a random stream, centres that it may ignore, and the output.
template <typename Fill>
void Measure(benchmark::State& state, size_t table_bytes, Fill fill) {
  RandomStream random = RandomStream::FromSystem();
  Polynomial centres(kCount), out(kCount);
  for (double& centre : centres) centre = static_cast<double>(random.Next64()) * 0x1p-60;
  for ([[maybe_unused]] auto iteration : state) {
    fill(random, PolynomialView(centres), PolynomialSpan(out));
    benchmark::DoNotOptimize(out.data());
  }
  state.SetItemsProcessed(state.iterations() * kCount);
  state.counters["table_bytes"] = table_bytes;
}

template <typename Sampler>
void AroundZero(benchmark::State& state, double sigma) {
  const Sampler sampler(sigma);
  Measure(state, sampler.table_bytes(),
          [&](auto& random, auto /*centres*/, auto out) { sampler.Sample(random, out); });
}

void Facct(benchmark::State& state, double sigma) {
  AroundZero<FacctSampler>(state, std::round(sigma / FacctSampler::SigmaFor(1)));
}

void Cosac(benchmark::State& state, double sigma) {
  const CosacSampler sampler(sigma);
  Measure(state, 0,
          [&](auto& random, auto centres, auto out) { sampler.Sample(random, centres, out); });
}

// At its best: a window of one point.
void Window(benchmark::State& state, double sigma) {
  const WindowSampler sampler({sigma, sigma});
  Measure(state, sampler.table_bytes(), [&](auto& random, auto centres, auto out) {
    CandidatePool pool(sampler, random);
    RunKernel([=, &pool]() LATTE_KERNEL {
      const SigmaTerms<double> terms{0.5 / (sigma * sigma), 0};
      for (size_t i = 0; i < out.size(); ++i) out[i] = pool.Sample(centres[i], terms);
    });
  });
}

template <TwinFallback kFallback, size_t kCells>
void Twin(benchmark::State& state, double sigma) {
  const TwinCdt sampler(sigma, kFallback, kCells);
  Measure(state, sampler.table_bytes(), [&](auto& random, auto centres, auto out) {
    sampler.SampleVartime(random, centres, out);
  });
}

void Register(const std::string& name, void (*run)(benchmark::State&, double), double least,
              double most) {
  for (const double sigma : kSigmas) {
    if (sigma < least || sigma > most) continue;
    benchmark::RegisterBenchmark(absl::StrFormat("%s/%.7g", name, sigma), run, sigma)
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace
}  // namespace latte

int main(int argc, char** argv) {
  using namespace latte;
  Register("FACCT", Facct, 1, 0x1p20);
  Register("Centred", AroundZero<CentredSampler>, 1.2, 0x1p20);
  Register("Convolution", AroundZero<ConvolutionSampler>, 8, 0x1p20);
  Register("Reordered-CDT", AroundZero<ReorderedCdt>, 1, 128);
  Register("COSAC", Cosac, 1.3, 0x1p20);
  Register("Window", Window, 1.2, 0x1p20);
  // A cheaper fallback is there to allow fewer tables.
  Register("Twin-CDT", Twin<TwinFallback::kFull, 16>, 2, 128);
  Register("Lazy-CDT", Twin<TwinFallback::kLazy, 4>, 2, 128);
  Register("Taylor-CDT", Twin<TwinFallback::kTaylor, 1>, 2, 128);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
}
