#include <algorithm>
#include <memory>
#include <utility>

#include "core/realm/tls/channel.h"
#include "proto/admin_service.grpc.pb.h"
#include "server/manager/admin.h"
#include "server/rpc/backend.h"
#include "server/rpc/call.h"
#include "server/rpc/services.h"
#include "server/rpc/wire.h"

namespace latte {
namespace {

using Context = grpc::CallbackServerContext;
using Generated = v1::AdminService;
using RawService = WithRawMethods<
    Generated::Service, Generated::WithRawCallbackMethod_GetStatus,
    Generated::WithRawCallbackMethod_Unseal, Generated::WithRawCallbackMethod_Seal,
    Generated::WithRawCallbackMethod_Revoke, Generated::WithRawCallbackMethod_Reinstate,
    Generated::WithRawCallbackMethod_BarCertificate, Generated::WithRawCallbackMethod_InstallRealm,
    Generated::WithRawCallbackMethod_KeyGen, Generated::WithRawCallbackMethod_SetManager,
    Generated::WithRawCallbackMethod_RenewRealm, Generated::WithRawCallbackMethod_GrantDelegation,
    Generated::WithRawCallbackMethod_RaiseGeneration,
    Generated::WithRawCallbackMethod_GetExposure>::Type;

// Operators have threads of their own, so that no other caller can keep them from revoking.
class AdminService final : public RawService {
 public:
  AdminService(Backend& backend, std::function<void()> acted)
      : backend_(backend), acted_(std::move(acted)) {}

 private:
#define LATTE_ADMIN_METHOD(Name, Response)                                          \
  grpc::ServerUnaryReactor* Name(Context* context, const grpc::ByteBuffer* request, \
                                 grpc::ByteBuffer* reply) override {                \
    return Start(*context, {v1::Name##Request::default_instance(), *request,        \
                            v1::Response::default_instance(), *reply});             \
  }
  LATTE_ADMIN_METHOD(GetStatus, GetStatusResponse)
  LATTE_ADMIN_METHOD(Unseal, UnsealResponse)
  LATTE_ADMIN_METHOD(Seal, SealResponse)
  LATTE_ADMIN_METHOD(Revoke, RevokeResponse)
  LATTE_ADMIN_METHOD(Reinstate, ReinstateResponse)
  LATTE_ADMIN_METHOD(BarCertificate, BarCertificateResponse)
  LATTE_ADMIN_METHOD(InstallRealm, RealmUpdate)
  LATTE_ADMIN_METHOD(KeyGen, RealmUpdate)
  LATTE_ADMIN_METHOD(SetManager, RealmUpdate)
  LATTE_ADMIN_METHOD(RenewRealm, RealmUpdate)
  LATTE_ADMIN_METHOD(GrantDelegation, GrantDelegationResponse)
  LATTE_ADMIN_METHOD(RaiseGeneration, RaiseGenerationResponse)
  LATTE_ADMIN_METHOD(GetExposure, GetExposureResponse)
#undef LATTE_ADMIN_METHOD

  struct Exchange {
    const google::protobuf::Message& request_type;
    const grpc::ByteBuffer& request;
    const google::protobuf::Message& reply_type;
    grpc::ByteBuffer& reply;
  };

  grpc::ServerUnaryReactor* Start(Context& context, const Exchange& exchange) {
    grpc::ServerUnaryReactor* const reactor = context.DefaultReactor();
    const Call call(context);
    const auto end = [this, reactor, exchange](const absl::Status& status) {
      backend_.Count(MethodName(exchange.request_type), status);
      reactor->Finish(ToGrpcStatus(status));
    };
    const auto run = [this, call, end, exchange, &context] {
      end(context.IsCancelled() ? absl::CancelledError("the client has gone")
                                : Run(call, exchange));
    };
    if (!PoolFor(call).TrySubmit(run)) {
      end(absl::ResourceExhaustedError("too many administrative calls at once; try again shortly"));
    }
    return reactor;
  }

  // By the certificate alone: enough to choose a queue, and not to authorise.
  WorkPool& PoolFor(const Call& call) {
    const Peer peer = call.CheckPeer(backend_.trust);
    const std::shared_ptr<const Policy> policy = backend_.manager.policy();
    const auto is_operator = [&](const std::string& san) {
      return policy->IsOperator(UsableMailSan(san).value_or(san));
    };
    const bool listed = std::ranges::any_of(peer.certificate().mail_sans, is_operator) ||
                        std::ranges::any_of(peer.certificate().uri_sans, is_operator);
    return listed && peer.checked.status.ok() ? operators_ : others_;
  }

  absl::Status Run(const Call& call, const Exchange& exchange) {
    const std::unique_ptr<google::protobuf::Message> request(exchange.request_type.New());
    const std::unique_ptr<google::protobuf::Message> reply(exchange.reply_type.New());
    absl::Status status = ParseRequest(exchange.request, kMaxRequestBytes, *request);
    if (status.ok()) {
      status = RunAdminForPeer(backend_.manager, call.CheckPeer(backend_.trust), call.request_id(),
                               *request, *reply);
    }
    if (auto* unseal = google::protobuf::DynamicCastMessage<v1::UnsealRequest>(request.get())) {
      Wipe(unseal->mutable_share()->data(), unseal->share().size());
    }
    if (!status.ok()) return status;
    acted_();
    exchange.reply = SerializeReply(*reply);
    return status;
  }

  Backend& backend_;
  const std::function<void()> acted_;
  WorkPool operators_{{.threads = 4, .queue = 32}};
  // It records their refusals.
  WorkPool others_{{.threads = 1, .queue = 8}};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAdminService(Backend& backend, std::function<void()> acted) {
  return std::make_unique<AdminService>(backend, std::move(acted));
}

}  // namespace latte
