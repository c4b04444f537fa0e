#include "server/rpc/call.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/security/auth_context.h>
#include <grpcpp/server_context.h>

#include "absl/time/clock.h"

namespace latte {
namespace {

std::string_view Property(const grpc::AuthContext* auth, const char* name) {
  if (auth == nullptr) return "";
  const std::vector<grpc::string_ref> values = auth->FindPropertyValues(name);
  return values.empty() ? "" : std::string_view(values[0].data(), values[0].size());
}

}  // namespace

Call::Call(grpc::ServerContextBase& context)
    : auth_(context.auth_context()), address_(context.peer()) {
  context.AddTrailingMetadata("latte-request-id", request_id_);
}

Peer Call::CheckPeer(Trust& trust) const {
  const auto intermediates = [this] {
    return std::string(Property(auth_.get(), GRPC_X509_PEM_CERT_CHAIN_PROPERTY_NAME));
  };
  const std::string_view leaf = Property(auth_.get(), GRPC_X509_PEM_CERT_PROPERTY_NAME);
  return {trust.Check(leaf, intermediates, absl::Now()), address_};
}

}  // namespace latte
