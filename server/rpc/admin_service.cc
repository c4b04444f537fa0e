#include <utility>

#include "core/realm/tls/channel.h"
#include "proto/admin_service.grpc.pb.h"
#include "server/manager/admin.h"
#include "server/rpc/backend.h"
#include "server/rpc/call.h"
#include "server/rpc/services.h"

namespace latte {
namespace {

// Runs on gRPC's own few threads, so an operator gets through while Extract is overloaded.
class AdminService final : public v1::AdminService::Service {
 public:
  AdminService(Backend& backend, std::function<void()> acted)
      : backend_(backend), acted_(std::move(acted)) {}

#define LATTE_ADMIN_METHOD(Name, Response)                                          \
  grpc::Status Name(grpc::ServerContext* context, const v1::Name##Request* request, \
                    v1::Response* response) override {                              \
    return Run(*context, *request, *response);                                      \
  }

  LATTE_ADMIN_METHOD(GetStatus, GetStatusResponse)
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

  grpc::Status Unseal(grpc::ServerContext* context, const v1::UnsealRequest* request,
                      v1::UnsealResponse* response) override {
    grpc::Status status = Run(*context, *request, *response);
    // gRPC hands over its own mutable message as const, and would free it unwiped.
    std::string& share = *const_cast<v1::UnsealRequest*>(request)->mutable_share();
    Wipe(share.data(), share.size());
    return status;
  }

 private:
  grpc::Status Run(grpc::ServerContext& context, const google::protobuf::Message& request,
                   google::protobuf::Message& response) {
    const Call call(context);
    const absl::Status status = RunAdminForPeer(backend_.manager, call.CheckPeer(backend_.trust),
                                                call.request_id(), request, response);
    backend_.Count(MethodName(request), status);
    if (status.ok()) acted_();
    return ToGrpcStatus(status);
  }

  Backend& backend_;
  const std::function<void()> acted_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAdminService(Backend& backend, std::function<void()> acted) {
  return std::make_unique<AdminService>(backend, std::move(acted));
}

}  // namespace latte
