#include "server/rpc/batch.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/tls/channel.h"
#include "server/manager/issuance.h"
#include "server/rpc/call.h"

namespace latte {
namespace {

using Answer = v1::BatchExtractResponse;

constexpr std::string_view kRpc = "BatchExtract";
constexpr int kMaxRequests = 4096;
constexpr size_t kMaxBatches = 16;
// Enough to share a commit, and few enough that single requests wait only briefly behind them.
constexpr int kKeysPerChunk = 8;
constexpr size_t kMaxChunksAhead = 16;

void WipeAnswer(Answer& answer) {
  if (answer.has_issued()) WipeKey(*answer.mutable_issued());
}

}  // namespace

class Batches::Batch final : public grpc::ServerWriteReactor<Answer> {
 public:
  Batch(Batches& owner, grpc::CallbackServerContext& context,
        const v1::BatchExtractRequest& request)
      : owner_(owner),
        backend_(owner.backend_),
        context_(context),
        request_(request),
        call_(context) {}

  void Begin(bool has_place) {
    if (request_.requests_size() > kMaxRequests) {
      return End(absl::InvalidArgumentError(
          absl::StrCat("a batch holds at most ", kMaxRequests, " requests")));
    }
    const absl::Status accepted =
        has_place ? backend_.Accept(backend_.extract_pool, [this] { Open(); })
                  : absl::ResourceExhaustedError("too many batches at once; try again shortly");
    if (!accepted.ok()) End(accepted);
  }

  void CancelIfStalled() {
    std::unique_lock lock(mutex_);
    const bool stalled = writing_since_ && call_.age() - *writing_since_ > backend_.limits().stall;
    lock.unlock();
    if (stalled) context_.TryCancel();
  }

  void OnWriteDone(bool written) override {
    std::unique_lock lock(mutex_);
    writing_since_.reset();
    WipeAnswer(outbox_.front());
    outbox_.pop_front();
    if (!written) status_.Update(absl::CancelledError("the client has gone"));
    Advance(std::move(lock));
  }

  void OnDone() override {
    {
      const std::lock_guard lock(owner_.mutex_);
      owner_.running_.erase(this);
    }
    std::ranges::for_each(outbox_, WipeAnswer);
    delete this;
  }

 private:
  // What would refuse every key refuses the call instead, with one record.
  absl::Status CheckCall(const Peer& peer) const {
    ABSL_RETURN_IF_ERROR(Admit(backend_.manager, peer).status());
    const std::shared_ptr<const Keyring> keyring = backend_.manager.keyring();
    return keyring->issuers.empty() ? backend_.manager.CheckReady(*keyring) : absl::OkStatus();
  }

  void Open() {
    const Peer peer = call_.CheckPeer(backend_.trust);
    const absl::Status checked = CheckCall(peer);
    if (checked.ok()) return Advance(std::unique_lock(mutex_));
    audit::Event event = BeginEvent(kRpc, call_.request_id(), peer);
    Conclude(event, checked);
    backend_.recorder.Record({std::move(event)}, [this, checked](const absl::Status& recorded) {
      End(recorded.ok() ? checked : recorded);
    });
  }

  // Starts whatever can start. After the lock is released, the batch may be gone.
  void Advance(std::unique_lock<std::mutex> lock) {
    const size_t window = std::min(backend_.limits().extract_threads + 1, kMaxChunksAhead);
    while (status_.ok() && next_ < request_.requests_size() &&
           chunks_ + outbox_.size() / kKeysPerChunk < window) {
      const int first = next_;
      next_ = std::min(first + kKeysPerChunk, request_.requests_size());
      ++chunks_;
      backend_.extract_pool.Submit(
          [this, first, end = next_, queued = call_.age()] { Compute(first, end, queued); });
    }
    if (writing_since_) return;
    if (status_.ok() && !outbox_.empty()) {
      writing_since_ = call_.age();
      const Answer* answer = &outbox_.front();
      lock.unlock();
      StartWrite(answer);
    } else if (chunks_ == 0) {
      const absl::Status status = status_;
      lock.unlock();
      End(status);
    }
  }

  void Compute(int first, int end, std::chrono::nanoseconds queued) {
    const Peer peer = call_.CheckPeer(backend_.trust);
    const auto answers = std::make_shared<std::vector<Answer>>();
    std::vector<audit::Event> events;
    for (int index = first; index < end; ++index) {
      audit::Event& event = events.emplace_back(BeginEvent(kRpc, call_.request_id(), peer));
      Answer& answer = answers->emplace_back();
      answer.set_index(index);
      const absl::Status status =
          IssueKey(backend_.manager, backend_.rate_limiter, peer, request_.requests(index),
                   *answer.mutable_issued(), event);
      Conclude(event, status);
      if (status.ok()) continue;
      answer.clear_issued();
      answer.set_code(static_cast<int>(status.code()));
      answer.set_message(status.message());
    }
    backend_.recorder.Record(std::move(events), [=, this](const absl::Status& recorded) {
      Deliver(*answers, recorded, call_.age() - queued);
    });
  }

  void Deliver(std::vector<Answer>& answers, const absl::Status& recorded,
               std::chrono::nanoseconds elapsed) {
    std::unique_lock lock(mutex_);
    --chunks_;
    status_.Update(recorded);
    for (Answer& answer : answers) {
      if (recorded.ok()) {
        backend_.Count(kRpc, absl::Status(static_cast<absl::StatusCode>(answer.code()), ""));
        if (answer.has_issued()) backend_.manager.monitor().ObserveExtract(elapsed);
        outbox_.push_back(std::move(answer));
      } else {
        WipeAnswer(answer);
      }
    }
    Advance(std::move(lock));
  }

  void End(const absl::Status& status) {
    if (!status.ok()) backend_.Count(kRpc, status);
    Finish(ToGrpcStatus(status));
  }

  Batches& owner_;
  Backend& backend_;
  grpc::CallbackServerContext& context_;
  const v1::BatchExtractRequest& request_;
  const Call call_;

  std::mutex mutex_;
  int next_ = 0;
  // Being computed or recorded.
  size_t chunks_ = 0;
  // Recorded answers. The first is the one being written.
  std::deque<Answer> outbox_;
  std::optional<std::chrono::nanoseconds> writing_since_;
  absl::Status status_;
};

grpc::ServerWriteReactor<Answer>* Batches::Start(grpc::CallbackServerContext& context,
                                                 const v1::BatchExtractRequest& request) {
  auto* batch = new Batch(*this, context, request);  // It deletes itself in OnDone.
  std::unique_lock lock(mutex_);
  const bool has_place = running_.size() < kMaxBatches;
  if (has_place) running_.insert(batch);
  lock.unlock();
  batch->Begin(has_place);
  return batch;
}

void Batches::CancelStalled() {
  // gRPC never runs a reactor's callbacks inside TryCancel, so the lock keeps each batch alive.
  const std::lock_guard lock(mutex_);
  for (Batch* batch : running_) batch->CancelIfStalled();
}

}  // namespace latte
