// One-thread times of Latte's five operations, named Operation/set or Operation/set/level.
#include <benchmark/benchmark.h>

#include <map>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "core/base/simd_path.h"
#include "tests/core/schemes/latte/test_realm.h"

namespace latte {
namespace {

// KeyGen and Delegate resample a random number of times, so they need a fixed, larger sample.
constexpr int kSlowIterations = 30;

const TestRealm& RealmOf(const ParameterSet& set) {
  static std::map<const ParameterSet*, TestRealm> realms;
  return realms.try_emplace(&set, set).first->second;
}

void BenchKeyGen(benchmark::State& state, const ParameterSet& set) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(KeyGen(set));
}

void BenchDelegate(benchmark::State& state, const ParameterSet& set) {
  const Issuer& root = RealmOf(set).issuer(1);
  uint64_t generation = 0;
  while (state.KeepRunning()) ABSL_CHECK_OK(root.Delegate("eng", ++generation));
}

void BenchExtract(benchmark::State& state, const ParameterSet& set, size_t level) {
  const Issuer& issuer = RealmOf(set).issuer(level);
  uint64_t epoch = 0;
  while (state.KeepRunning()) ABSL_CHECK_OK(issuer.Extract("alice@example.com", ++epoch));
}

void BenchEncrypt(benchmark::State& state, const ParameterSet& set, size_t level) {
  const Encryptor encryptor = RealmOf(set).EncryptorFor(RealmOf(set).User(level));
  const Message message;
  while (state.KeepRunning()) benchmark::DoNotOptimize(encryptor.Encrypt(message));
}

void BenchDecrypt(benchmark::State& state, const ParameterSet& set, size_t level) {
  const TestRealm& realm = RealmOf(set);
  const Bytes ciphertext = realm.EncryptorFor(realm.User(level)).Encrypt(Message());
  const Decryptor decryptor = realm.DecryptorFor(realm.User(level));
  while (state.KeepRunning()) ABSL_CHECK_OK(decryptor.Decrypt(ciphertext));
}

// With the identity's hashing.
void BenchEncryptUnprepared(benchmark::State& state, const ParameterSet& set, size_t level) {
  const TestRealm& realm = RealmOf(set);
  const Identity user = realm.User(level);
  const Message message;
  while (state.KeepRunning()) benchmark::DoNotOptimize(realm.EncryptorFor(user).Encrypt(message));
}

// With the identity's hashing, and the key's decoding and verification.
void BenchDecryptUnprepared(benchmark::State& state, const ParameterSet& set, size_t level) {
  const TestRealm& realm = RealmOf(set);
  const Identity user = realm.User(level);
  const Bytes ciphertext = realm.EncryptorFor(user).Encrypt(Message());
  const SecretBytes key = realm.KeyFor(user);
  while (state.KeepRunning()) {
    ABSL_CHECK_OK(Decryptor::Create(realm.public_key(), user, key)->Decrypt(ciphertext));
  }
}

void RegisterSlow(std::string_view operation, void (*bench)(benchmark::State&, const ParameterSet&),
                  const ParameterSet& set) {
  benchmark::RegisterBenchmark(absl::StrCat(operation, "/", set.name),
                               [=, &set](benchmark::State& state) { bench(state, set); })
      ->Iterations(kSlowIterations)
      ->Unit(benchmark::kMillisecond);
}

void RegisterAll(const ParameterSet& set) {
  constexpr std::pair<std::string_view, decltype(&BenchExtract)> kLevelled[] = {
      {"Extract", BenchExtract},
      {"Encrypt", BenchEncrypt},
      {"Decrypt", BenchDecrypt},
      {"UnpreparedEnc", BenchEncryptUnprepared},
      {"UnpreparedDec", BenchDecryptUnprepared}};
  RegisterSlow("KeyGen", BenchKeyGen, set);
  if (set.can_delegate()) RegisterSlow("Delegate", BenchDelegate, set);
  for (size_t level = 1; level <= set.max_level; ++level) {
    for (const auto& [operation, bench] : kLevelled) {
      benchmark::RegisterBenchmark(absl::StrCat(operation, "/", set.name, "/", level),
                                   [=, &set](benchmark::State& state) { bench(state, set, level); })
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace latte

int main(int argc, char** argv) {
  ABSL_QCHECK_OK(latte::CheckSimdEnvironment());
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("simd", std::string(latte::SimdPathName(latte::ActiveSimdPath())));
  for (const latte::ParameterSet& set : latte::AllParameterSets()) latte::RegisterAll(set);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
