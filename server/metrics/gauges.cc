#include "server/metrics/gauges.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "core/base/secret.h"
#include "core/base/simd_path.h"
#include "core/realm/program.h"

namespace latte::metrics {
namespace {

double UnixSeconds(absl::Time time) { return absl::ToDoubleSeconds(time - absl::UnixEpoch()); }

void Set(prometheus::Registry& registry, const char* name, const char* help, double value,
         const prometheus::Labels& labels = {}) {
  prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels).Set(value);
}

void AddProcess(const Snapshot& snapshot, prometheus::Registry& registry) {
  Set(registry, "latte_build_info", "The version, and the instruction set in use.", 1,
      {{"version", std::string(kVersion)}, {"simd", std::string(SimdPathName(ActiveSimdPath()))}});
  Set(registry, "latte_unlocked_secret_bytes", "Key memory that could not be locked against swap.",
      UnlockedSecretBytes());
  Set(registry, "process_start_time_seconds", "When the process started.",
      UnixSeconds(snapshot.started));
  prometheus::BuildCounter()
      .Name("process_cpu_seconds_total")
      .Help("Processor time used.")
      .Register(registry)
      .Add({})
      .Increment(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  if (double mapped = 0, resident = 0; std::ifstream("/proc/self/statm") >> mapped >> resident) {
    Set(registry, "process_resident_memory_bytes", "Memory in use.", resident * getpagesize());
  }
  std::error_code error;
  double files = 0;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end;
       !error && entry != end; entry.increment(error)) {
    ++files;
  }
  if (!error) Set(registry, "process_open_fds", "Open files and sockets.", files);
}

void AddRealm(const ServerState& state, prometheus::Registry& registry) {
  Set(registry, "latte_manager_info", "Which key manager this is, in which realm.", 1,
      {{"role", std::string(Role(state))},
       {"department", state.department},
       {"realm", state.realm_name},
       {"fingerprint", state.realm_fingerprint},
       {"parameter_set", state.parameter_set}});
  Set(registry, "latte_realm_serial", "The serial of the realm file being served.",
      state.realm_serial);
  if (state.last_delegation) {
    Set(registry, "latte_last_delegation_duration_seconds",
        "How long the root took to compute this department's newest basis.",
        Seconds(*state.last_delegation), {{"department", state.department}});
  }
}

void AddState(const ServerState& state, prometheus::Registry& registry) {
  Set(registry, "latte_sealed", "1 while the keys are sealed.", state.sealed ? 1 : 0);
  for (const auto& [queue, depth] : {std::pair("extract", state.extract_queue_depth),
                                     std::pair("delegate", state.delegate_queue_depth)}) {
    Set(registry, "latte_queue_depth", "Requests waiting for a thread.", depth, {{"queue", queue}});
  }
  for (const Expiry& expiry : Expiries(state)) {
    Set(registry, "latte_expiry_timestamp_seconds", "When the earliest of each kind expires.",
        UnixSeconds(expiry.time), {{"what", std::string(expiry.label)}});
  }
  if (!state.realm_fingerprint.empty()) AddRealm(state, registry);
}

}  // namespace

void AddGauges(const Snapshot& snapshot, prometheus::Registry& registry) {
  AddProcess(snapshot, registry);
  Set(registry, "latte_ready", "1 while it can issue keys.", snapshot.not_ready().empty() ? 1 : 0);
  for (const auto& [what, failing] : snapshot.failing) {
    Set(registry, "latte_reload_failing", "1 while the last good state stands in for the latest.",
        failing ? 1 : 0, {{"what", what}});
  }
  if (snapshot.state) AddState(*snapshot.state, registry);
}

}  // namespace latte::metrics
