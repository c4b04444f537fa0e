#include "server/metrics/rpc_names.h"

#include <google/protobuf/descriptor.h>

#include "proto/admin_service.pb.h"
#include "proto/key_service.pb.h"

namespace latte::metrics {

std::vector<std::string> RpcNames() {
  std::vector<std::string> names;
  for (const auto* message : {v1::ExtractRequest::descriptor(), v1::SealRequest::descriptor()}) {
    const google::protobuf::ServiceDescriptor& service = *message->file()->service(0);
    for (int i = 0; i < service.method_count(); ++i) names.emplace_back(service.method(i)->name());
  }
  return names;
}

}  // namespace latte::metrics
