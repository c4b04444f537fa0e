#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/tls/channel.h"
#include "proto/key_service.grpc.pb.h"
#include "server/manager/grants.h"
#include "server/manager/issuance.h"
#include "server/rpc/batch.h"
#include "server/rpc/call.h"
#include "server/rpc/services.h"

namespace latte {
namespace {

using Context = grpc::CallbackServerContext;

constexpr size_t kMaxQueuedRequestBytes = 8192;

// A call with one reply: it waits for a pool, then for the audit log, and holds no thread between.
class UnaryCall : public grpc::ServerUnaryReactor {
 public:
  UnaryCall(Backend& backend, Context& context, std::string_view rpc)
      : backend_(backend), call_(context), context_(context), rpc_(rpc) {}

  // The size is checked here so that a full queue holds little memory.
  grpc::ServerUnaryReactor* Start(WorkPool& pool, const google::protobuf::Message& request,
                                  size_t max_bytes = kMaxQueuedRequestBytes) {
    const absl::Status accepted =
        request.ByteSizeLong() <= max_bytes
            ? backend_.Accept(pool, [this] { Run(); })
            : absl::InvalidArgumentError(absl::StrCat("the request is over ", max_bytes, " bytes"));
    if (!accepted.ok()) End(accepted);
    return this;
  }
  void OnDone() final { delete this; }

 protected:
  virtual absl::Status Answer(const Peer& peer, audit::Event& event) = 0;
  // Refusals are always recorded; answers only if they hold a secret.
  virtual bool AnswersWithSecret() const { return true; }
  virtual void ObserveSuccess() const {}

  Backend& backend_;
  const Call call_;

 private:
  void Run() {
    if (context_.IsCancelled()) return End(absl::CancelledError("the client has gone"));
    const Peer peer = call_.CheckPeer(backend_.trust);
    audit::Event event = BeginEvent(rpc_, call_.request_id(), peer);
    const absl::Status status = Answer(peer, event);
    if (status.ok() && !AnswersWithSecret()) return End(status);
    Conclude(event, status);
    backend_.recorder.Record({std::move(event)}, [this, status](const absl::Status& recorded) {
      End(recorded.ok() ? status : recorded);
    });
  }

  // gRPC sends the response only with OK.
  void End(const absl::Status& status) {
    backend_.Count(rpc_, status);
    if (status.ok()) ObserveSuccess();
    Finish(ToGrpcStatus(status));
  }

  Context& context_;
  const std::string_view rpc_;
};

template <typename Response>
class Query final : public UnaryCall {
 public:
  using Handler = absl::Status (*)(Manager&, const Peer&, Response&);

  Query(Backend& backend, Context& context, std::string_view rpc, Handler handler,
        Response& response)
      : UnaryCall(backend, context, rpc), handler_(handler), response_(response) {}

 private:
  absl::Status Answer(const Peer& peer, audit::Event& /*event*/) override {
    return handler_(backend_.manager, peer, response_);
  }
  bool AnswersWithSecret() const override { return false; }

  const Handler handler_;
  Response& response_;
};

class ExtractCall final : public UnaryCall {
 public:
  ExtractCall(Backend& backend, Context& context, const v1::ExtractRequest& request,
              v1::ExtractResponse& response)
      : UnaryCall(backend, context, "Extract"), request_(request), response_(response) {}
  // gRPC frees the response only after OnDone.
  ~ExtractCall() override { WipeKey(response_); }

 private:
  absl::Status Answer(const Peer& peer, audit::Event& event) override {
    return IssueKey(backend_.manager, backend_.rate_limiter, peer, request_, response_, event);
  }
  void ObserveSuccess() const override { backend_.manager.monitor().ObserveExtract(call_.age()); }

  const v1::ExtractRequest& request_;
  v1::ExtractResponse& response_;
};

class DelegateCall final : public UnaryCall {
 public:
  DelegateCall(Backend& backend, Context& context, const v1::DelegateRequest& request,
               v1::DelegateResponse& response)
      : UnaryCall(backend, context, "Delegate"), request_(request), response_(response) {}

 private:
  absl::Status Answer(const Peer& peer, audit::Event& event) override {
    queue_wait_ = call_.age();
    ABSL_ASSIGN_OR_RETURN(Delegation delegation,
                          DelegateToPeer(backend_.manager, peer, request_.request_file(), event));
    response_.set_response_file(std::move(delegation.response_file));
    department_ = event.identity;
    cost_ = delegation.cost;
    return absl::OkStatus();
  }
  void ObserveSuccess() const override {
    if (!cost_) return;
    backend_.manager.monitor().ObserveDelegate(department_, call_.age(), queue_wait_, *cost_);
  }

  const v1::DelegateRequest& request_;
  v1::DelegateResponse& response_;
  std::chrono::nanoseconds queue_wait_{};
  std::string department_;
  std::optional<DelegationCost> cost_;
};

class KeyService final : public v1::KeyService::CallbackService {
 public:
  KeyService(Backend& backend, Batches& batches) : backend_(backend), batches_(batches) {}

  grpc::ServerUnaryReactor* GetRealm(Context* context, const v1::GetRealmRequest* request,
                                     v1::GetRealmResponse* response) override {
    return (new Query(backend_, *context, "GetRealm", ServeRealm, *response))
        ->Start(backend_.extract_pool, *request);
  }
  grpc::ServerUnaryReactor* WhoAmI(Context* context, const v1::WhoAmIRequest* request,
                                   v1::WhoAmIResponse* response) override {
    return (new Query(backend_, *context, "WhoAmI", DescribeCaller, *response))
        ->Start(backend_.extract_pool, *request);
  }
  grpc::ServerUnaryReactor* Extract(Context* context, const v1::ExtractRequest* request,
                                    v1::ExtractResponse* response) override {
    return (new ExtractCall(backend_, *context, *request, *response))
        ->Start(backend_.extract_pool, *request);
  }
  grpc::ServerWriteReactor<v1::BatchExtractResponse>* BatchExtract(
      Context* context, const v1::BatchExtractRequest* request) override {
    return batches_.Start(*context, *request);
  }
  grpc::ServerUnaryReactor* Delegate(Context* context, const v1::DelegateRequest* request,
                                     v1::DelegateResponse* response) override {
    return (new DelegateCall(backend_, *context, *request, *response))
        ->Start(backend_.delegate_pool, *request, kMaxDelegationRequestBytes);
  }

 private:
  Backend& backend_;
  Batches& batches_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeKeyService(Backend& backend, Batches& batches) {
  return std::make_unique<KeyService>(backend, batches);
}

}  // namespace latte
