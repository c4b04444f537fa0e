#ifndef LATTE_SERVER_RPC_CALL_H_
#define LATTE_SERVER_RPC_CALL_H_

#include <chrono>
#include <memory>
#include <string>

#include "server/manager/caller.h"
#include "server/pki/trust.h"

namespace grpc {
class AuthContext;
class ServerContextBase;
}  // namespace grpc

namespace latte {

// One incoming call, as it arrived. Thread-safe.
class Call {
 public:
  // Puts the request id into the reply's trailing metadata.
  explicit Call(grpc::ServerContextBase& context);

  const std::string& request_id() const { return request_id_; }
  std::chrono::nanoseconds age() const { return std::chrono::steady_clock::now() - arrival_; }

  // The caller, with its certificate judged as of now.
  Peer CheckPeer(Trust& trust) const;

 private:
  const std::chrono::steady_clock::time_point arrival_ = std::chrono::steady_clock::now();
  const std::string request_id_ = NewRequestId();
  const std::shared_ptr<const grpc::AuthContext> auth_;
  const std::string address_;
};

}  // namespace latte

#endif  // LATTE_SERVER_RPC_CALL_H_
