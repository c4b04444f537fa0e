#include "core/realm/tls/channel.h"

#include <arpa/inet.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/support/channel_arguments.h>
#include <grpcpp/support/status.h>

namespace latte {
namespace {

bool IsLoopback(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr ipv4{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) != 1) return host == "localhost" || host == "[::1]";
  return ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET;
}

}  // namespace

std::shared_ptr<grpc::Channel> OpenChannel(const TlsCredentials& credentials,
                                           const std::string& address,
                                           const std::string& server_san) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // By default a channel would wait up to two minutes to notice that its server is back.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // A delegation carries a basis beside a realm file, which alone may near the default of 4 MiB.
  arguments.SetMaxReceiveMessageSize(8 << 20);
  // A DNS record must not be able to reconfigure calls.
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // gRPC follows $https_proxy even for this machine's own servers, which no proxy can reach.
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The scheme keeps a host named "unix" or "xds" a host.
  return grpc::CreateCustomChannel("dns:///" + address, credentials.ForChannel(server_san),
                                   arguments);
}

// The two libraries number their codes alike.
absl::Status FromGrpcStatus(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::Status ToGrpcStatus(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

}  // namespace latte
