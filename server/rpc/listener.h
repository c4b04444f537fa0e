#ifndef LATTE_SERVER_RPC_LISTENER_H_
#define LATTE_SERVER_RPC_LISTENER_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "core/realm/tls/credentials.h"
#include "server/rpc/backend.h"

namespace latte {

// The gRPC server: both services, health and reflection, behind mutual TLS.
class Listener {
 public:
  // Listens on Config::listen, as not ready. `acted` is called after each operator's action.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(Backend& backend,
                                                         const TlsCredentials& credentials,
                                                         std::function<void()> acted);
  ~Listener();

  // What the health service says. Thread-safe.
  void SetReady(bool ready);
  void CancelStalledCalls();
  // Takes no more calls, and waits up to Limits::drain for those in progress.
  void Drain();

 private:
  struct State;
  explicit Listener(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace latte

#endif  // LATTE_SERVER_RPC_LISTENER_H_
