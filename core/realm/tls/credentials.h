// The certificate, key and CA that one side of a connection uses.
#ifndef LATTE_CORE_REALM_TLS_CREDENTIALS_H_
#define LATTE_CORE_REALM_TLS_CREDENTIALS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/realm/tls/certificate.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace latte {

struct TlsOptions {
  std::string ca_file;
  // The certificate, with any intermediates.
  std::string certificate_file;
  std::string key_file;
  // Also accept X25519, which a quantum computer could break in recorded traffic.
  bool allow_classical_key_exchange = false;
};

// Thread-safe and cheap to copy.
class TlsCredentials {
 public:
  // InvalidArgument or NotFound, naming the file, unless all three parse and the key matches.
  static absl::StatusOr<TlsCredentials> Load(TlsOptions options);

  // Reads the files again, and returns whether they changed. New connections of existing channels
  // and servers use the new ones. After an error the last good set stays in use.
  absl::StatusOr<bool> Reload() const;

  Certificate certificate() const;
  std::vector<Certificate> authorities() const;

  // Requires a client certificate from the CA.
  std::shared_ptr<grpc::ServerCredentials> ForServer() const;
  // See OpenChannel.
  std::shared_ptr<grpc::ChannelCredentials> ForChannel(const std::string& server_san) const;

 private:
  struct State;
  explicit TlsCredentials(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace latte

#endif  // LATTE_CORE_REALM_TLS_CREDENTIALS_H_
