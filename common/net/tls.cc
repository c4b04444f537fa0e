#include "common/net/tls.h"

#include <mutex>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/net/grpc_core.h"
#include "common/net/handshake.h"
#include "common/net/x509.h"

namespace latte {
namespace {

std::string CheckSan(const std::string& san, std::string_view leaf,
                     std::string_view /*intermediates*/) {
  const auto presented = ParseCertificates(leaf);
  if (presented.ok() && (san.empty() || presented->front().HasSan(san))) return "";
  return absl::StrCat("the server's certificate lacks the SAN ", san, " of the realm file");
}

}  // namespace

struct TlsCredentials::State {
  ~State() {
    if (provider != nullptr) Grpc().grpc_tls_certificate_provider_release(provider);
  }

  // gRPC only stores what these give it, and so refuses nothing.
  void PublishAuthorities() const {
    if (provider == nullptr) return;
    ABSL_CHECK(Grpc().grpc_tls_certificate_provider_in_memory_set_root_certificate(
        provider, ToPem(authorities).c_str()));
  }
  void PublishIdentity() const {
    if (provider == nullptr || chain.empty()) return;
    SecretBytes pem = PrivateKeyPem(*key);
    pem.push_back('\0');
    grpc_tls_identity_pairs* const pairs = Grpc().grpc_tls_identity_pairs_create();
    Grpc().grpc_tls_identity_pairs_add_pair(pairs, reinterpret_cast<const char*>(pem.data()),
                                            ToPem(WithItsRoot(chain, authorities)).c_str());
    ABSL_CHECK(
        Grpc().grpc_tls_certificate_provider_in_memory_set_identity_certificate(provider, pairs));
  }

  TlsOptions options;

  std::mutex mutex;
  std::vector<Certificate> authorities;
  std::vector<Certificate> chain;
  bssl::UniquePtr<EVP_PKEY> key;
  // Made on first use. gRPC's own file watcher would neither read untidy files nor wait for a
  // matching pair.
  grpc_tls_certificate_provider* provider = nullptr;
};

absl::StatusOr<TlsCredentials> TlsCredentials::Load(TlsOptions options) {
  TlsCredentials credentials(std::make_shared<State>());
  credentials.state_->options = std::move(options);
  ABSL_RETURN_IF_ERROR(credentials.Reload().status());
  return credentials;
}

absl::StatusOr<bool> TlsCredentials::Reload(const Vet& vet) const {
  const std::lock_guard lock(state_->mutex);
  const TlsOptions& files = state_->options;
  ABSL_ASSIGN_OR_RETURN(std::vector<Certificate> authorities, ReadCertificates(files.ca_file));
  bssl::UniquePtr<EVP_PKEY> key;
  std::vector<Certificate> chain;
  if (!files.certificate_file.empty()) {
    ABSL_ASSIGN_OR_RETURN(key, ReadPrivateKey(files.key_file));
    ABSL_ASSIGN_OR_RETURN(chain, ReadChainOf(*key, files.certificate_file));
  }
  if (vet) ABSL_RETURN_IF_ERROR(vet(chain, authorities));

  const bool new_authorities = authorities != state_->authorities;
  const bool new_chain = chain != state_->chain;
  state_->authorities = std::move(authorities);
  state_->chain = std::move(chain);
  state_->key = std::move(key);
  if (new_authorities) state_->PublishAuthorities();
  if (new_authorities || new_chain) state_->PublishIdentity();
  return new_authorities || new_chain;
}

Certificate TlsCredentials::certificate() const {
  const std::lock_guard lock(state_->mutex);
  return state_->chain.front();
}

std::vector<Certificate> TlsCredentials::chain() const {
  const std::lock_guard lock(state_->mutex);
  return state_->chain;
}

std::vector<Certificate> TlsCredentials::authorities() const {
  const std::lock_guard lock(state_->mutex);
  return state_->authorities;
}

const TlsOptions& TlsCredentials::options() const { return state_->options; }

grpc_tls_certificate_provider* TlsCredentials::provider() const {
  const std::lock_guard lock(state_->mutex);
  if (state_->provider == nullptr) {
    state_->provider = Grpc().grpc_tls_certificate_provider_in_memory_create();
    state_->PublishAuthorities();
    state_->PublishIdentity();
  }
  return state_->provider;
}

grpc_channel_credentials* TlsCredentials::ForChannel(const std::string& server_san) const {
  const GrpcCore& grpc = Grpc();
  grpc_tls_credentials_options* const settings = grpc.grpc_tls_credentials_options_create();
  grpc.grpc_tls_credentials_options_set_root_certificate_provider(settings, provider());
  if (!options().certificate_file.empty()) {
    grpc.grpc_tls_credentials_options_set_identity_certificate_provider(settings, provider());
  }
  grpc.grpc_tls_credentials_options_set_min_tls_version(settings, kLeastTlsVersion);
  const auto groups = KeyExchangeGroups(options().allow_classical_key_exchange);
  grpc.grpc_tls_credentials_options_set_key_exchange_groups(settings, groups.data(), groups.size());
  grpc_tls_certificate_verifier* const verifier =
      NewVerifier(std::bind_front(CheckSan, server_san));
  grpc.grpc_tls_credentials_options_set_certificate_verifier(settings, verifier);
  grpc.grpc_tls_certificate_verifier_release(verifier);
  grpc.grpc_tls_credentials_options_set_check_call_host(settings, 0);
  return grpc.grpc_tls_credentials_create(settings);
}

}  // namespace latte
