#include "server/rpc/remote.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/proto_utils.h>

#include <future>

#include "absl/strings/str_cat.h"
#include "core/realm/text.h"
#include "server/manager/admin.h"

namespace latte {
namespace {

using google::protobuf::Message;

std::chrono::seconds TimeoutOf(std::string_view method) {
  const bool computes = method == "KeyGen" || method == "Delegate";
  return std::chrono::seconds(computes ? 300 : 30);
}

}  // namespace

absl::Status Remote::Call(const Message& request, Message& response,
                          const std::stop_token& stop) const {
  // Each file declares one service.
  const std::string method = MethodName(request);
  const std::string path =
      absl::StrCat("/", request.GetDescriptor()->file()->service(0)->full_name(), "/", method);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + TimeoutOf(method));
  const std::stop_callback cancel(stop, [&] { context.TryCancel(); });

  const auto finished = std::make_shared<std::promise<grpc::Status>>();
  grpc::TemplatedGenericStub<Message, Message> stub(channel_);
  stub.UnaryCall(&context, path, grpc::StubOptions(), &request, &response,
                 [finished](grpc::Status status) { finished->set_value(std::move(status)); });
  const absl::Status status = FromGrpcStatus(finished->get_future().get());
  return IsWorthAnotherReplica(status) ? WithContext(status, address_) : status;
}

bool IsWorthAnotherReplica(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsResourceExhausted(status);
}

}  // namespace latte
