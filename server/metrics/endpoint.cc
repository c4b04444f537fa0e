#include "server/metrics/endpoint.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <exception>

#include "absl/strings/str_cat.h"

namespace latte {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

double Seconds(Monitor::Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

class PrometheusMonitor final : public Monitor {
 public:
  explicit PrometheusMonitor(const std::string& address) : exposer_(address) {
    exposer_.RegisterCollectable(registry_);
  }

  void CountRequest(std::string_view rpc, std::string_view outcome) override {
    requests_.Add({{"rpc", std::string(rpc)}, {"outcome", std::string(outcome)}}).Increment();
  }
  void ObserveExtract(Duration whole) override { extract_.Observe(Seconds(whole)); }
  void ObserveDelegate(std::string_view, Duration whole, Duration, const DelegationCost&) override {
    delegate_.Observe(Seconds(whole));
  }
  void ObserveAudit(size_t, Duration, bool failed) override {
    if (failed) audit_errors_.Increment();
  }

 private:
  prometheus::Histogram& AddHistogram(const char* name, const char* help, const Buckets& buckets) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry_).Add({}, buckets);
  }
  prometheus::Family<prometheus::Counter>& AddCounters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry_);
  }

  std::shared_ptr<prometheus::Registry> registry_ = std::make_shared<prometheus::Registry>();
  prometheus::Family<prometheus::Counter>& requests_ =
      AddCounters("latte_requests_total", "Requests by RPC and outcome.");
  prometheus::Counter& audit_errors_ =
      AddCounters("latte_audit_errors_total", "Audit writes that failed.").Add({});
  prometheus::Histogram& extract_ =
      AddHistogram("latte_extract_duration_seconds", "Time to issue and record a user's key.",
                   {0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5});
  prometheus::Histogram& delegate_ =
      AddHistogram("latte_delegate_duration_seconds", "Time to issue a department's basis.",
                   {0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30});
  prometheus::Exposer exposer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Monitor>> StartMetricsEndpoint(const std::string& address) {
  try {
    return std::make_unique<PrometheusMonitor>(address);
  } catch (const std::exception&) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen for metrics on ", address, "; is the port in use?"));
  }
}

}  // namespace latte
