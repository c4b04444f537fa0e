#include <algorithm>
#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "client/command_line/json.h"
#include "core/realm/api_limits.h"
#include "server/commands/commands.h"
#include "server/commands/operator.h"
#include "server/load/load.h"

namespace latte {
namespace {

absl::StatusOr<LoadPlan> PlanFrom(const Arguments& arguments) {
  LoadPlan plan;
  ABSL_ASSIGN_OR_RETURN(plan.keys, arguments.Number("--keys", 2000, 1, 10'000'000));
  ABSL_ASSIGN_OR_RETURN(plan.batch, arguments.Number("--batch", 0, 1, kMaxBatchRequests));
  ABSL_ASSIGN_OR_RETURN(plan.concurrency, arguments.Number("--concurrency", 8, 1, 1000));
  ABSL_ASSIGN_OR_RETURN(const uint64_t seconds, arguments.Number("--seconds", 60, 1, 86'400));
  plan.time_limit = std::chrono::seconds(seconds);
  return plan;
}

void Print(const LoadResult& result, bool as_json) {
  const auto in_microseconds = [](std::chrono::nanoseconds time) { return time.count() / 1000; };
  const int64_t elapsed = std::max<int64_t>(in_microseconds(result.elapsed), 1);
  const int64_t rate = static_cast<int64_t>(result.issued) * 1'000'000 / elapsed;
  const auto percentile = [&](int percent) { return in_microseconds(result.Latency(percent)); };
  if (as_json) {
    std::cout << Json::Object({{"issued", result.issued},
                               {"shed", result.shed},
                               {"failed", result.failed},
                               {"elapsed_us", elapsed},
                               {"keys_per_second", rate},
                               {"p50_us", percentile(50)},
                               {"p95_us", percentile(95)},
                               {"p99_us", percentile(99)},
                               {"max_us", percentile(100)}})
                     .text()
              << "\n";
    return;
  }
  std::cout << absl::StreamFormat(
      "%d keys in %.2f s: %d keys a second; %d shed, %d failed\n"
      "latency of a call: p50 %.2f ms, p95 %.2f ms, p99 %.2f ms, max %.2f ms\n",
      result.issued, elapsed / 1e6, rate, result.shed, result.failed, percentile(50) / 1e3,
      percentile(95) / 1e3, percentile(99) / 1e3, percentile(100) / 1e3);
}

absl::Status Load(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(LoadPlan plan, PlanFrom(arguments));
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const Recipient recipient, self.Route(arguments.Text("NAME")));
  plan.name = recipient.ToString();
  std::vector<Remote> callers;
  while (callers.size() < plan.concurrency) {
    ABSL_ASSIGN_OR_RETURN(const auto replicas, self.Replicas(recipient.department));
    callers.insert(callers.end(), replicas.begin(), replicas.end());
  }
  ABSL_ASSIGN_OR_RETURN(const LoadResult result,
                        GenerateLoad(plan, std::span(callers).first(plan.concurrency)));
  Print(result, arguments.Has("--json"));
  return result.first_failure;
}

}  // namespace

Command LoadCommand() {
  return {"load", "Fetch many keys as the user in LATTE_HOME, and report the rate and latency",
          "load eng/alice@example.com --keys 10000 --concurrency 16",
          WithRemoteOptions(
              {{"NAME", "A name whose keys this user may fetch", Option::kRequired},
               {"--keys", "Stop after asking for this many (default: 2000)"},
               {"--seconds", "Stop after this long (default: 60)"},
               {"--concurrency", "Calls at once, each on its own connection (default: 8)"},
               {"--batch", "Use BatchExtract, with this many keys a call"},
               {"--json", "Print JSON", Option::kFlag}}),
          Load};
}

}  // namespace latte
