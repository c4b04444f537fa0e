#include "server/rpc/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/rpc/batch.h"
#include "server/rpc/services.h"
#include "server/rpc/wire.h"

namespace latte {
namespace {

constexpr int kMaxStreamsPerConnection = 256;
constexpr size_t kBufferBytes = 96 << 20;
// Only reflection runs on these, one for each open stream.
constexpr int kBlockingThreads = 8;

void SetLimits(const Limits& limits, grpc::ServerBuilder& builder) {
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(quota.Resize(kBufferBytes).SetMaxThreads(kBlockingThreads));
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  const std::pair<const char*, int> arguments[] = {
      {GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, static_cast<int>(limits.connections)},
      {GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxStreamsPerConnection},
      // Silent, vanished and idle clients give their places back.
      {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000},
      {GRPC_ARG_KEEPALIVE_TIME_MS, 60'000},
      {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000},
      {GRPC_ARG_MAX_CONNECTION_IDLE_MS, 120'000},
      // Busy clients reconnect now and then, and so find new replicas. Calls in progress get
      // as long again, which also ends those whose request never comes.
      {GRPC_ARG_MAX_CONNECTION_AGE_MS, 300'000},
      {GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, 300'000},
      // A second server on the same port is a mistake, not a replica.
      {GRPC_ARG_ALLOW_REUSEPORT, 0},
  };
  for (const auto& [name, value] : arguments) builder.AddChannelArgument(name, value);
}

}  // namespace

struct Listener::State {
  State(Backend& backend, std::function<void()> acted)
      : backend(backend),
        batches(backend),
        keys(MakeKeyService(backend, batches)),
        admin(MakeAdminService(backend, std::move(acted))) {}

  Backend& backend;
  Batches batches;
  const std::unique_ptr<grpc::Service> keys;
  const std::unique_ptr<grpc::Service> admin;
  std::unique_ptr<grpc::Server> server;
};

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(Backend& backend,
                                                          const TlsCredentials& credentials,
                                                          std::function<void()> acted) {
  auto state = std::make_unique<State>(backend, std::move(acted));
  const std::string& address = backend.manager.config().listen;
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  SetLimits(backend.limits(), builder);
  builder.AddListeningPort(address, credentials.ForServer());
  builder.RegisterService(state->keys.get());
  builder.RegisterService(state->admin.get());
  state->server = builder.BuildAndStart();
  if (!state->server) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", address, "; is the port in use?"));
  }
  state->server->GetHealthCheckService()->SetServingStatus("latte.v1.AdminService", true);
  std::unique_ptr<Listener> listener(new Listener(std::move(state)));
  listener->SetReady(false);
  return listener;
}

Listener::Listener(std::unique_ptr<State> state) : state_(std::move(state)) {}
Listener::~Listener() = default;

void Listener::SetReady(bool ready) {
  for (const char* service : {"", "latte.v1.KeyService"}) {
    state_->server->GetHealthCheckService()->SetServingStatus(service, ready);
  }
}

void Listener::CancelStalledCalls() {
  state_->backend.unread.CancelOlderThan(state_->backend.limits().stall);
}

void Listener::Drain() {
  state_->server->Shutdown(std::chrono::system_clock::now() + state_->backend.limits().drain);
}

}  // namespace latte
