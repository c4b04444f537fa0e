// One-thread times of every signature scheme, named Operation/scheme, with sizes as counters.
#include <benchmark/benchmark.h>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "core/base/simd_path.h"
#include "core/schemes/signature/signer.h"
#include "tests/core/schemes/signature/fresh_signer.h"

namespace latte {
namespace {

constexpr std::string_view kLabel = "benchmark";
constexpr std::array<uint8_t, 64> kMessage{};

// Up to a key that is ready to sign, since some schemes only draw a seed before that.
void BenchKeyGen(benchmark::State& state, const SignatureScheme& scheme) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(FreshSigner(scheme));
}

void BenchLoad(benchmark::State& state, const SignatureScheme& scheme) {
  const SecretBytes key = Signer::GenerateKey(scheme);
  while (state.KeepRunning()) ABSL_CHECK_OK(Signer::Create(scheme, key));
  state.counters["secret_key_bytes"] = key.size();
}

void BenchSign(benchmark::State& state, const SignatureScheme& scheme) {
  const Signer signer = FreshSigner(scheme);
  while (state.KeepRunning()) benchmark::DoNotOptimize(signer.Sign(kLabel, kMessage));
  state.counters["signature_bytes"] = signer.Sign(kLabel, kMessage).size();
}

// From the encoded public key, as a client does it. Signatures take turns, or the processor would
// learn the branches of one.
void BenchVerify(benchmark::State& state, const SignatureScheme& scheme) {
  const Signer signer = FreshSigner(scheme);
  std::vector<Bytes> signatures(64);
  for (Bytes& signature : signatures) signature = signer.Sign(kLabel, kMessage);
  for (size_t i = 0; state.KeepRunning(); ++i) {
    ABSL_CHECK_OK(VerifySignature(scheme, signer.public_key(), kLabel, kMessage,
                                  signatures[i % signatures.size()]));
  }
  state.counters["public_key_bytes"] = signer.public_key().size();
}

void RegisterAll(const SignatureScheme& scheme) {
  constexpr std::pair<std::string_view, decltype(&BenchSign)> kOperations[] = {
      {"KeyGen", BenchKeyGen}, {"Load", BenchLoad}, {"Sign", BenchSign}, {"Verify", BenchVerify}};
  for (const auto& [operation, bench] : kOperations) {
    benchmark::RegisterBenchmark(absl::StrCat(operation, "/", scheme.name),
                                 [=, &scheme](benchmark::State& state) { bench(state, scheme); })
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace
}  // namespace latte

int main(int argc, char** argv) {
  ABSL_QCHECK_OK(latte::CheckSimdEnvironment());
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("simd", std::string(latte::SimdPathName(latte::ActiveSimdPath())));
  for (const latte::SignatureScheme& scheme : latte::AllSignatureSchemes())
    latte::RegisterAll(scheme);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
