#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/realm/tls/channel.h"
#include "proto/key_service.grpc.pb.h"
#include "server/manager/admin.h"
#include "server/manager/grants.h"
#include "server/manager/issuance.h"
#include "server/rpc/batch.h"
#include "server/rpc/call.h"
#include "server/rpc/services.h"
#include "server/rpc/wire.h"

namespace latte {
namespace {

using Context = grpc::CallbackServerContext;
using Generated = v1::KeyService;
using RawService = WithRawMethods<
    Generated::Service, Generated::WithRawCallbackMethod_GetRealm,
    Generated::WithRawCallbackMethod_WhoAmI, Generated::WithRawCallbackMethod_Extract,
    Generated::WithRawCallbackMethod_BatchExtract, Generated::WithRawCallbackMethod_Delegate>::Type;

// A call with one reply: it waits for a pool, then for the audit log, and holds no thread between.
template <typename Request, typename Response>
class UnaryCall : public grpc::ServerUnaryReactor {
 public:
  UnaryCall(Backend& backend, Context& context, grpc::ByteBuffer& reply)
      : backend_(backend), call_(context), context_(context), reply_(reply) {}

  // The size is checked here so that a full queue holds little memory.
  grpc::ServerUnaryReactor* Start(WorkPool& pool, const grpc::ByteBuffer& request,
                                  size_t max_bytes = kMaxSmallRequestBytes) {
    absl::Status accepted = ParseRequest(request, max_bytes, request_);
    request_.DiscardUnknownFields();
    if (accepted.ok()) accepted = backend_.Accept(pool, [this] { Run(); });
    if (!accepted.ok()) End(accepted);
    return this;
  }

  void OnDone() final {
    if (ticket_) backend_.unread.Remove(*ticket_);
    delete this;
  }

 protected:
  virtual absl::Status Answer(const Peer& peer, audit::Event& event) = 0;
  // Refusals are always recorded; answers only if they hold a secret.
  virtual bool AnswersWithSecret() const { return true; }
  virtual void ObserveSuccess() const {}

  Backend& backend_;
  const Call call_;
  Request request_;
  Response response_;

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

  void End(const absl::Status& status) {
    backend_.Count(rpc_, status);
    if (status.ok()) {
      ObserveSuccess();
      reply_ = SerializeReply(response_);
      ticket_ = backend_.unread.Add(context_);
    }
    Finish(ToGrpcStatus(status));
  }

  Context& context_;
  grpc::ByteBuffer& reply_;
  const std::string rpc_ = MethodName(request_);
  std::optional<UnreadReplies::Ticket> ticket_;
};

template <typename Request, typename Response, auto kHandler>
class Query final : public UnaryCall<Request, Response> {
 public:
  using UnaryCall<Request, Response>::UnaryCall;

 private:
  absl::Status Answer(const Peer& peer, audit::Event& /*event*/) override {
    return kHandler(this->backend_.manager, peer, this->response_);
  }
  bool AnswersWithSecret() const override { return false; }
};

using GetRealmCall = Query<v1::GetRealmRequest, v1::GetRealmResponse, ServeRealm>;
using WhoAmICall = Query<v1::WhoAmIRequest, v1::WhoAmIResponse, DescribeCaller>;

class ExtractCall final : public UnaryCall<v1::ExtractRequest, v1::ExtractResponse> {
 public:
  using UnaryCall::UnaryCall;
  ~ExtractCall() override { WipeKey(response_); }

 private:
  absl::Status Answer(const Peer& peer, audit::Event& event) override {
    return IssueKey(backend_.manager, backend_.rate_limiter, peer, request_, response_, event);
  }
  void ObserveSuccess() const override { backend_.manager.monitor().ObserveExtract(call_.age()); }
};

class DelegateCall final : public UnaryCall<v1::DelegateRequest, v1::DelegateResponse> {
 public:
  using UnaryCall::UnaryCall;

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

  std::chrono::nanoseconds queue_wait_{};
  std::string department_;
  std::optional<DelegationCost> cost_;
};

class KeyService final : public RawService {
 public:
  KeyService(Backend& backend, Batches& batches) : backend_(backend), batches_(batches) {}

  grpc::ServerUnaryReactor* GetRealm(Context* context, const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return (new GetRealmCall(backend_, *context, *reply))->Start(backend_.extract_pool, *request);
  }

  grpc::ServerUnaryReactor* WhoAmI(Context* context, const grpc::ByteBuffer* request,
                                   grpc::ByteBuffer* reply) override {
    return (new WhoAmICall(backend_, *context, *reply))->Start(backend_.extract_pool, *request);
  }

  grpc::ServerUnaryReactor* Extract(Context* context, const grpc::ByteBuffer* request,
                                    grpc::ByteBuffer* reply) override {
    return (new ExtractCall(backend_, *context, *reply))->Start(backend_.extract_pool, *request);
  }

  grpc::ServerUnaryReactor* Delegate(Context* context, const grpc::ByteBuffer* request,
                                     grpc::ByteBuffer* reply) override {
    return (new DelegateCall(backend_, *context, *reply))
        ->Start(backend_.delegate_pool, *request, kMaxDelegationRequestBytes);
  }

  grpc::ServerWriteReactor<grpc::ByteBuffer>* BatchExtract(
      Context* context, const grpc::ByteBuffer* request) override {
    return batches_.Start(*context, *request);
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
