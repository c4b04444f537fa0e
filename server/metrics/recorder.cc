#include "server/metrics/recorder.h"

#include <prometheus/text_serializer.h>

#include "absl/time/clock.h"
#include "server/metrics/gauges.h"
#include "server/metrics/outcome.h"
#include "server/metrics/rpc_names.h"

namespace latte::metrics {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

// With AVX2, Extract computes for 0.13 to 0.45 ms and then waits for a commit, KeyGen takes 4 to
// 20 ms and Delegate 20 to 80 ms. The long tails are for a queue, or for the portable path.
const Buckets kComputeBuckets = {0.0001, 0.00015, 0.0002, 0.0003, 0.0005, 0.0007, 0.001, 0.0015,
                                 0.002,  0.003,   0.005,  0.007,  0.01,   0.015,  0.02,  0.03,
                                 0.05,   0.1,     0.25,   0.5,    1,      2.5,    5,     10};
// Finer still, because a percentile may rest on a single delegation.
const Buckets kDelegateBuckets = {0.01, 0.015, 0.02, 0.025, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.15,
                                  0.2,  0.3,   0.5,  0.7,   1,    2,    3,    5,    10,   20};
// For a thread or a database. A read from SQLite's cache takes microseconds.
const Buckets kWaitBuckets = {0.00001, 0.000025, 0.00005, 0.0001, 0.00025, 0.0005, 0.001,
                              0.0025,  0.005,    0.01,    0.025,  0.05,    0.1,    0.25,
                              0.5,     1,        2.5,     5,      10};
const Buckets kAttemptBuckets = {1, 2, 3, 5, 10, 20, 50};

constexpr size_t kDelegationsKept = 10;

struct Phase {
  const char* label;
  Monitor::Duration DelegationCost::* time;
};
constexpr Phase kPhases[] = {{"sampling", &DelegationCost::sampling},
                             {"ntru_solve", &DelegationCost::ntru_solve},
                             {"reduction", &DelegationCost::reduction}};

}  // namespace

Recorder::Recorder()
    : extract_duration_(
          AddHistograms("latte_extract_duration_seconds",
                        "From a request's arrival until its key is made and recorded.")
              .Add({}, kComputeBuckets)),
      audit_duration_(AddHistograms("latte_audit_duration_seconds",
                                    "How long a write waited for the audit log to be durable.")
                          .Add({}, kWaitBuckets)),
      audit_records_(AddCounters("latte_audit_records_total", "Audit records written.").Add({})),
      audit_errors_(AddCounters("latte_audit_errors_total", "Audit writes that failed.").Add({})),
      snapshot_{.started = absl::Now()} {
  Counters& requests =
      AddCounters("latte_requests_total", "Requests, with each key of a batch as one.");
  for (const std::string& rpc : RpcNames()) {
    for (const Outcome& outcome : kOutcomes) {
      const std::string word(outcome.word);
      requests_[rpc][word] = &requests.Add({{"rpc", rpc}, {"outcome", word}});
    }
  }
  Histograms& durations = AddHistograms("latte_store_duration_seconds", "Time in the database.");
  Counters& errors =
      AddCounters("latte_store_errors_total", "Operations that the database failed.");
  for (const char* operation : {"read", "snapshot", "write", "append"}) {
    const prometheus::Labels labels = {{"operation", operation}};
    store_[operation] = {&durations.Add(labels, kWaitBuckets), &errors.Add(labels)};
  }
}

Recorder::Counters& Recorder::AddCounters(const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
}

Recorder::Histograms& Recorder::AddHistograms(const char* name, const char* help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry_);
}

prometheus::Histogram& Recorder::DelegateDuration(std::string_view department) {
  return AddHistograms("latte_delegate_duration_seconds",
                       "From a request's arrival until its basis is made and recorded.")
      .Add({{"department", std::string(department)}}, kDelegateBuckets);
}

prometheus::Histogram& Recorder::DelegatePhase(const char* phase) {
  return AddHistograms("latte_delegate_phase_duration_seconds",
                       "A delegation's time in each phase, summed over its attempts.")
      .Add({{"phase", phase}}, kComputeBuckets);
}

prometheus::Histogram& Recorder::DelegateQueueWait() {
  return AddHistograms("latte_delegate_queue_wait_seconds", "A delegation's wait for its thread.")
      .Add({}, kWaitBuckets);
}

prometheus::Histogram& Recorder::DelegateAttempts() {
  return AddHistograms("latte_delegate_attempts", "Bases sampled until one was fit for use.")
      .Add({}, kAttemptBuckets);
}

prometheus::Histogram& Recorder::KeyGenDuration() {
  return AddHistograms("latte_keygen_duration_seconds", "Time to make a realm's master keys.")
      .Add({}, kComputeBuckets);
}

void Recorder::AddRootSeries(const ServerState& state) {
  for (const std::string& department : state.departments) DelegateDuration(department);
  for (const Phase& phase : kPhases) DelegatePhase(phase.label);
  DelegateQueueWait();
  DelegateAttempts();
  KeyGenDuration();
}

void Recorder::CountRequest(std::string_view rpc, std::string_view outcome) {
  const auto outcomes = requests_.find(rpc);
  if (outcomes == requests_.end()) return;
  const auto counter = outcomes->second.find(outcome);
  if (counter != outcomes->second.end()) counter->second->Increment();
}

void Recorder::ObserveExtract(Duration whole) { extract_duration_.Observe(Seconds(whole)); }

void Recorder::ObserveDelegate(std::string_view department, Duration whole, Duration queue_wait,
                               const DelegationCost& cost) {
  DelegateDuration(department).Observe(Seconds(whole));
  for (const Phase& phase : kPhases) DelegatePhase(phase.label).Observe(Seconds(cost.*phase.time));
  DelegateQueueWait().Observe(Seconds(queue_wait));
  DelegateAttempts().Observe(cost.attempts);

  const std::lock_guard lock(mutex_);
  snapshot_.delegations.push_front({std::string(department), absl::Now(), whole, queue_wait, cost});
  if (snapshot_.delegations.size() > kDelegationsKept) snapshot_.delegations.pop_back();
}

void Recorder::ObserveKeyGen(Duration whole) { KeyGenDuration().Observe(Seconds(whole)); }

void Recorder::ObserveStore(std::string_view operation, Duration duration, bool failed) {
  const auto series = store_.find(operation);
  if (series == store_.end()) return;
  series->second.duration->Observe(Seconds(duration));
  if (failed) series->second.errors->Increment();
}

void Recorder::ObserveAudit(size_t records, Duration duration, bool failed) {
  audit_duration_.Observe(Seconds(duration));
  if (failed) {
    audit_errors_.Increment();
  } else {
    audit_records_.Increment(records);
  }
}

void Recorder::ReportReload(std::string_view what, bool failing) {
  const std::lock_guard lock(mutex_);
  snapshot_.failing[std::string(what)] = failing;
}

void Recorder::ReportState(const ServerState& state) {
  const std::lock_guard lock(mutex_);
  const bool new_realm = !snapshot_.state || snapshot_.state->realm_serial != state.realm_serial;
  if (new_realm && state.department.empty()) AddRootSeries(state);
  snapshot_.state = state;
}

std::string Recorder::Exposition() const {
  prometheus::Registry present;
  AddGauges(snapshot(), present);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(present.Collect()) + serializer.Serialize(registry_.Collect());
}

Snapshot Recorder::snapshot() const {
  const std::lock_guard lock(mutex_);
  return snapshot_;
}

Distribution Recorder::extracts() const {
  const prometheus::ClientMetric::Histogram histogram = extract_duration_.Collect().histogram;
  Distribution distribution = {.buckets = {}, .sum = histogram.sample_sum};
  for (const auto& bucket : histogram.bucket) {
    distribution.buckets.push_back(
        {bucket.upper_bound, bucket.cumulative_count - distribution.count});
    distribution.count = bucket.cumulative_count;
  }
  return distribution;
}

}  // namespace latte::metrics
