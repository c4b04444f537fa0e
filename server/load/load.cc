#include "server/load/load.h"

#include <grpcpp/channel.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "absl/status/status_macros.h"
#include "proto/key_service.grpc.pb.h"
#include "server/manager/issuance.h"

namespace latte {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kCallTimeout{120};

class Generator {
 public:
  explicit Generator(const LoadPlan& plan) : plan_(plan) { request_.set_name(plan.name); }

  void Drive(const Remote& connection) {
    v1::KeyService::Stub stub(connection.channel());
    const uint64_t step = std::max<uint64_t>(plan_.batch, 1);
    for (bool going = true; going && Clock::now() < start_ + plan_.time_limit;) {
      const uint64_t first = claimed_.fetch_add(step);
      if (first >= plan_.keys) return;
      grpc::ClientContext context;
      context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
      going = plan_.batch == 0 ? CallOnce(stub, context)
                               : CallBatch(stub, context, std::min(step, plan_.keys - first));
    }
  }

  LoadResult Finish() && {
    result_.elapsed = Clock::now() - start_;
    std::ranges::sort(result_.latencies);
    return std::move(result_);
  }

 private:
  bool CallOnce(v1::KeyService::Stub& stub, grpc::ClientContext& context) {
    const Clock::time_point start = Clock::now();
    v1::ExtractResponse response;
    const absl::Status status = FromGrpcStatus(stub.Extract(&context, request_, &response));
    if (status.ok()) NoteLatency(start);
    WipeKey(response);
    return Count(status, 1);
  }

  bool CallBatch(v1::KeyService::Stub& stub, grpc::ClientContext& context, uint64_t keys) {
    v1::BatchExtractRequest batch;
    for (uint64_t i = 0; i < keys; ++i) *batch.add_requests() = request_;
    const Clock::time_point start = Clock::now();
    const auto stream = stub.BatchExtract(&context, batch);
    bool going = true;
    for (v1::BatchExtractResponse answer; keys > 0 && stream->Read(&answer); --keys) {
      going &= Count({static_cast<absl::StatusCode>(answer.code()), answer.message()}, 1);
      WipeKey(*answer.mutable_issued());
    }
    const absl::Status status = FromGrpcStatus(stream->Finish());
    if (!status.ok()) return Count(status, keys) && going;
    if (keys > 0) return Count(absl::InternalError("a batch ended early"), keys);
    NoteLatency(start);
    return going;
  }

  void NoteLatency(Clock::time_point start) {
    const auto latency = Clock::now() - start;
    const std::lock_guard lock(mutex_);
    result_.latencies.push_back(latency);
  }

  // False for a failure.
  bool Count(const absl::Status& status, uint64_t keys) {
    const std::lock_guard lock(mutex_);
    if (status.ok() || absl::IsResourceExhausted(status)) {
      (status.ok() ? result_.issued : result_.shed) += keys;
      return true;
    }
    result_.failed += keys;
    result_.first_failure.Update(status);
    return false;
  }

  const LoadPlan& plan_;
  v1::ExtractRequest request_;
  const Clock::time_point start_ = Clock::now();
  std::atomic<uint64_t> claimed_ = 0;
  std::mutex mutex_;
  LoadResult result_;
};

}  // namespace

std::chrono::nanoseconds LoadResult::Latency(int percent) const {
  if (latencies.empty()) return {};
  return latencies[(latencies.size() * percent + 99) / 100 - 1];
}

absl::StatusOr<LoadResult> GenerateLoad(const LoadPlan& plan, std::span<const Remote> connections) {
  for (const Remote& connection : connections) {
    v1::WhoAmIResponse response;
    const absl::Status opened = connection.Call(v1::WhoAmIRequest(), response);
    if (!absl::IsResourceExhausted(opened)) ABSL_RETURN_IF_ERROR(opened);
  }
  Generator generator(plan);
  std::vector<std::jthread> threads;
  for (const Remote& connection : connections) {
    threads.emplace_back([&] { generator.Drive(connection); });
  }
  threads.clear();
  return std::move(generator).Finish();
}

}  // namespace latte
