// Single attempts at each RPC of the key service. Only its source file sees gRPC.
#ifndef LATTE_CLIENT_SDK_CONNECTIONS_H_
#define LATTE_CLIENT_SDK_CONNECTIONS_H_

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/secret.h"
#include "core/realm/names.h"
#include "core/realm/tls/channel.h"
#include "latte/client.h"

namespace latte {

struct Endpoint {
  std::string address;
  // What the server's certificate must carry. See OpenChannel.
  std::string san;
  std::chrono::steady_clock::time_point deadline;
};

struct KeyQuery {
  Digest realm;
  Recipient recipient;
  std::optional<uint64_t> epoch;
  std::optional<uint64_t> generation;
  std::string recovery_reason;
};

// As the server sent it: not yet verified.
struct IssuedKey {
  uint64_t epoch;
  uint64_t generation;
  SecretBytes key;
};

struct WhoAmIReply {
  CallerInfo caller;
  absl::Time server_time;
};

// Unauthenticated outside its dates, when a server would drop the handshake without saying why.
absl::Status CheckValidNow(const Certificate& certificate, const std::string& path);

// Keeps a channel to each server, and loads the certificate when first needed. Thread-safe.
class Connections {
 public:
  using Warn = std::function<void(std::string_view)>;
  using OnKey = absl::FunctionRef<void(size_t index, absl::StatusOr<IssuedKey> issued)>;

  Connections(TlsOptions files, Warn warn) : files_(std::move(files)), warn_(std::move(warn)) {}

  absl::StatusOr<Certificate> certificate();

  absl::StatusOr<std::string> GetRealm(const Endpoint& endpoint);
  absl::StatusOr<WhoAmIReply> WhoAmI(const Endpoint& endpoint);
  absl::StatusOr<IssuedKey> Extract(const Endpoint& endpoint, const KeyQuery& query);
  // Calls `on_key` at most once for each query, even if the stream then fails.
  absl::Status BatchExtract(const Endpoint& endpoint, const std::vector<const KeyQuery*>& queries,
                            OnKey on_key);

 private:
  // Address and SAN.
  using ChannelKey = std::pair<std::string, std::string>;

  absl::Status LoadCredentials(std::unique_lock<std::mutex>& lock);
  absl::StatusOr<std::shared_ptr<grpc::Channel>> ChannelTo(const Endpoint& endpoint);
  template <typename Rpc>
  absl::Status Call(const Endpoint& endpoint, Rpc rpc);

  const TlsOptions files_;
  const Warn warn_;
  std::mutex mutex_;
  std::optional<TlsCredentials> credentials_;
  std::chrono::steady_clock::time_point next_reload_;
  absl::Status last_reload_;
  std::map<ChannelKey, std::shared_ptr<grpc::Channel>> channels_;
};

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_CONNECTIONS_H_
