// The two gRPC services. Their arguments must outlive them.
#ifndef LATTE_SERVER_RPC_SERVICES_H_
#define LATTE_SERVER_RPC_SERVICES_H_

#include <functional>
#include <memory>

namespace grpc {
class Service;
}

namespace latte {

struct Backend;
class Batches;

std::unique_ptr<grpc::Service> MakeKeyService(Backend& backend, Batches& batches);
// `acted` is called after each successful call, before its reply.
std::unique_ptr<grpc::Service> MakeAdminService(Backend& backend, std::function<void()> acted);

}  // namespace latte

#endif  // LATTE_SERVER_RPC_SERVICES_H_
