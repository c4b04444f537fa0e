// GPV at the dimensions of Gur et al.'s Table 2, with their base 2, and batches across threads.
#include <benchmark/benchmark.h>

#include <cmath>

#include "core/schemes/gpv/sign.h"
#include "core/schemes/gpv/verify.h"
#include "core/trapdoor/gadget/preimage_sampler.h"

namespace latte {
namespace {

// The last row has k = 55 in the paper, but rings end below 2^39.
gpv::Parameters PaperSet(size_t degree) {
  const uint64_t modulus = degree == 512    ? 16'760'833
                           : degree == 1024 ? 134'215'681
                                            : 274'810'798'081;
  const Ring& ring = Ring::Get(degree, modulus);
  const size_t digits = ring.bits();
  const double sigma = gadget::Parameters(ring, digits).preimage_sigma();
  return {"paper", degree, modulus, digits, 1.1 * sigma * std::sqrt((digits + 2) * degree), 16, 0};
}

void KeyGen(benchmark::State& state) {
  const gpv::Parameters set = PaperSet(state.range(0));
  for ([[maybe_unused]] auto iteration : state) gpv::LoadKey(set, gpv::GenerateKey(set));
}

void Sign(benchmark::State& state) {
  const gpv::Parameters set = PaperSet(state.range(0));
  const auto key = gpv::LoadKey(set, gpv::GenerateKey(set));
  for ([[maybe_unused]] auto iteration : state) key->Sign(AsBytes("message"));
}

void Verify(benchmark::State& state) {
  const gpv::Parameters set = PaperSet(state.range(0));
  const auto key = gpv::LoadKey(set, gpv::GenerateKey(set));
  const Bytes signature = key->Sign(AsBytes("message"));
  for ([[maybe_unused]] auto iteration : state) {
    if (!gpv::Verify(set, key->public_key(), AsBytes("message"), signature)) {
      state.SkipWithError("the signature does not verify");
    }
  }
}

// Preimages a second for gpv-1024, by the number of threads.
void PreimageBatch(benchmark::State& state) {
  const gadget::Parameters parameters(gpv::kGpv1024.ring(), gpv::kGpv1024.digits);
  RandomStream random = RandomStream::FromSystem();
  const gadget::PreimageSampler sampler(
      gadget::Trapdoor::Create(parameters, GenerateTrapdoor(parameters, random)).value(),
      parameters.ring().UniformVartime(random));
  PolynomialRow targets(64);
  for (Polynomial& target : targets) target = parameters.ring().UniformVartime(random);
  for ([[maybe_unused]] auto iteration : state) sampler.SampleBatch(targets, state.range(0));
  state.SetItemsProcessed(state.iterations() * targets.size());
}

BENCHMARK(KeyGen)->RangeMultiplier(2)->Range(512, 2048)->Unit(benchmark::kMillisecond);
BENCHMARK(Sign)->RangeMultiplier(2)->Range(512, 2048)->Unit(benchmark::kMillisecond);
BENCHMARK(Verify)->RangeMultiplier(2)->Range(512, 2048)->Unit(benchmark::kMillisecond);
BENCHMARK(PreimageBatch)->DenseRange(1, 4)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace latte

BENCHMARK_MAIN();
