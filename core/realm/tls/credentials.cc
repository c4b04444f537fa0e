#include "core/realm/tls/credentials.h"

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_credentials_options.h>

#include <mutex>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/tls/x509.h"

namespace latte {
namespace {

namespace tls = grpc::experimental;

// Runs after gRPC has verified the chain, in place of its check of the host name.
class SanVerifier final : public tls::ExternalCertificateVerifier {
 public:
  explicit SanVerifier(std::string san) : san_(std::move(san)) {}

  bool Verify(tls::TlsCustomVerificationCheckRequest* request, std::function<void(grpc::Status)>,
              grpc::Status* status) override {
    const grpc::string_ref pem = request->peer_cert();
    const auto presented = ParseCertificates({pem.data(), pem.size()});
    if (!presented.ok() || !(san_.empty() || presented->front().HasSan(san_))) {
      *status = grpc::Status(
          grpc::StatusCode::UNAUTHENTICATED,
          absl::StrCat("the server's certificate lacks the SAN ", san_, " of the realm file"));
    }
    return true;  // The answer is already in `status`.
  }
  void Cancel(tls::TlsCustomVerificationCheckRequest*) override {}

 private:
  const std::string san_;
};

}  // namespace

struct TlsCredentials::State {
  void Configure(tls::TlsCredentialsOptions& settings) const {
    settings.set_root_certificate_provider(provider);
    settings.set_identity_certificate_provider(provider);
    settings.set_min_tls_version(grpc_tls_version::TLS1_3);
    std::vector<grpc_tls_key_exchange_group> groups = {GRPC_TLS_GROUP_X25519_MLKEM768};
    if (options.allow_classical_key_exchange) groups.push_back(GRPC_TLS_GROUP_X25519);
    settings.set_key_exchange_groups(groups);
  }

  TlsOptions options;
  // gRPC's own file watcher would neither read untidy files nor wait for a matching pair.
  const std::shared_ptr<tls::InMemoryCertificateProvider> provider =
      std::make_shared<tls::InMemoryCertificateProvider>();

  std::mutex mutex;
  std::vector<Certificate> authorities;
  std::vector<Certificate> chain;
};

absl::StatusOr<TlsCredentials> TlsCredentials::Load(TlsOptions options) {
  TlsCredentials credentials(std::make_shared<State>());
  credentials.state_->options = std::move(options);
  ABSL_RETURN_IF_ERROR(credentials.Reload().status());
  return credentials;
}

absl::StatusOr<bool> TlsCredentials::Reload() const {
  const std::lock_guard lock(state_->mutex);
  const TlsOptions& files = state_->options;
  ABSL_ASSIGN_OR_RETURN(std::vector<Certificate> authorities, ReadCertificates(files.ca_file));
  ABSL_ASSIGN_OR_RETURN(const bssl::UniquePtr<EVP_PKEY> key, ReadPrivateKey(files.key_file));
  ABSL_ASSIGN_OR_RETURN(std::vector<Certificate> chain, ReadChainOf(*key, files.certificate_file));

  const bool new_authorities = authorities != state_->authorities;
  const bool new_chain = chain != state_->chain;
  if (new_authorities) {
    ABSL_RETURN_IF_ERROR(state_->provider->UpdateRoot(ToPem(authorities)));
    state_->authorities = std::move(authorities);
  }
  if (new_chain) {
    std::vector<tls::IdentityKeyOrSignerCertPair> pairs = {
        {std::string(AsText(PrivateKeyPem(*key))), ToPem(chain)}};
    ABSL_RETURN_IF_ERROR(state_->provider->UpdateIdentityKeyCertPair(std::move(pairs)));
    state_->chain = std::move(chain);
  }
  return new_authorities || new_chain;
}

Certificate TlsCredentials::certificate() const {
  const std::lock_guard lock(state_->mutex);
  return state_->chain.front();
}

std::vector<Certificate> TlsCredentials::authorities() const {
  const std::lock_guard lock(state_->mutex);
  return state_->authorities;
}

std::shared_ptr<grpc::ServerCredentials> TlsCredentials::ForServer() const {
  // Create fails only for a null provider.
  auto settings = tls::TlsServerCredentialsOptions::Create(state_->provider);
  state_->Configure(*settings);
  settings->set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return tls::TlsServerCredentials(*settings);
}

std::shared_ptr<grpc::ChannelCredentials> TlsCredentials::ForChannel(
    const std::string& server_san) const {
  tls::TlsChannelCredentialsOptions settings;
  state_->Configure(settings);
  settings.set_certificate_verifier(
      tls::ExternalCertificateVerifier::Create<SanVerifier>(server_san));
  settings.set_check_call_host(false);
  return tls::TlsCredentials(settings);
}

}  // namespace latte
