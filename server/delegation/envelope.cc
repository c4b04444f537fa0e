#include "server/delegation/envelope.h"

#include <openssl/err.h>
#include <openssl/hpke.h>

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/names.h"
#include "core/realm/pem.h"
#include "proto/delegation.pb.h"

namespace latte {
namespace {

constexpr uint32_t kVersion = 1;

// On the heap, because BoringSSL wipes what it frees and not what it cleans up on the stack.
auto NewKey() { return bssl::UniquePtr<EVP_HPKE_KEY>(EVP_HPKE_KEY_new()); }
auto NewContext() { return bssl::UniquePtr<EVP_HPKE_CTX>(EVP_HPKE_CTX_new()); }

Bytes ToBytes(std::string_view field) { return {field.begin(), field.end()}; }

absl::Status Damaged(std::string_view label) {
  ERR_clear_error();
  return absl::DataLossError(absl::StrCat("the ", label, " file is damaged"));
}

absl::StatusOr<Digest> ToDigest(std::string_view field, std::string_view label) {
  Digest digest;
  if (field.size() != digest.size()) return Damaged(label);
  std::ranges::copy(field, digest.begin());
  return digest;
}

template <typename Message>
absl::StatusOr<Message> Decode(std::string_view label, std::string_view pem, size_t max_bytes) {
  if (pem.size() > max_bytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a ", label, " file has at most ", max_bytes, " bytes"));
  }
  ABSL_ASSIGN_OR_RETURN(const SecretBytes bytes, DecodePem(label, pem));
  Message message;
  if (!message.ParseFromString(AsText(bytes)) || message.version() == 0) return Damaged(label);
  if (message.version() != kVersion) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the ", label, " file has version ", message.version(), ", which needs a newer release"));
  }
  return message;
}

Bytes HpkeInfo(const Digest& request_fingerprint) {
  return ToBytes(absl::StrCat("latte/v1/delegation", AsText(request_fingerprint)));
}

}  // namespace

absl::StatusOr<DelegationRequest> DelegationRequest::Parse(std::string_view pem) {
  ABSL_ASSIGN_OR_RETURN(
      const auto message,
      Decode<v1::DelegationRequest>(kDelegationRequestLabel, pem, kMaxDelegationRequestBytes));
  ABSL_ASSIGN_OR_RETURN(const Digest realm,
                        ToDigest(message.realm_fingerprint(), kDelegationRequestLabel));
  if (!IsCanonicalName(message.department()) || message.audit_key().empty() ||
      message.recipient_key().size() != EVP_HPKE_KEM_public_key_len(EVP_hpke_xwing())) {
    return Damaged(kDelegationRequestLabel);
  }
  return DelegationRequest{realm, message.department(), message.generation(),
                           ToBytes(message.recipient_key()), ToBytes(message.audit_key())};
}

std::string DelegationRequest::ToPem() const {
  v1::DelegationRequest message;
  message.set_version(kVersion);
  message.set_realm_fingerprint(AsText(realm));
  message.set_department(department);
  message.set_generation(generation);
  message.set_recipient_key(AsText(recipient_key));
  message.set_audit_key(AsText(audit_key));
  return EncodePem(kDelegationRequestLabel, AsBytes(message.SerializeAsString()));
}

Digest DelegationRequest::Fingerprint() const {
  return LabelledHash("latte/v1/delegation-request")
      .Add(realm)
      .Add(department)
      .AddNumber(generation)
      .Add(recipient_key)
      .Add(audit_key)
      .Finish();
}

absl::StatusOr<DelegationResponse> DelegationResponse::Parse(std::string_view pem) {
  ABSL_ASSIGN_OR_RETURN(
      const auto message,
      Decode<v1::DelegationResponse>(kDelegationLabel, pem, kMaxDelegationResponseBytes));
  ABSL_ASSIGN_OR_RETURN(const Digest request,
                        ToDigest(message.request_fingerprint(), kDelegationLabel));
  return DelegationResponse{request,
                            message.generation(),
                            ToBytes(message.encapsulated_key()),
                            ToBytes(message.sealed_basis()),
                            message.realm_file(),
                            std::chrono::nanoseconds(message.compute_nanoseconds())};
}

std::string DelegationResponse::ToPem() const {
  v1::DelegationResponse message;
  message.set_version(kVersion);
  message.set_request_fingerprint(AsText(request_fingerprint));
  message.set_generation(generation);
  message.set_encapsulated_key(AsText(encapsulated_key));
  message.set_sealed_basis(AsText(sealed_basis));
  message.set_realm_file(realm_file);
  message.set_compute_nanoseconds(compute_time.count());
  return EncodePem(kDelegationLabel, AsBytes(message.SerializeAsString()));
}

absl::StatusOr<RecipientKeys> GenerateRecipientKeys() {
  const auto key = NewKey();
  RecipientKeys keys = {SecretBytes(EVP_HPKE_MAX_PRIVATE_KEY_LENGTH),
                        Bytes(EVP_HPKE_MAX_PUBLIC_KEY_LENGTH)};
  size_t secret_size = 0;
  size_t public_size = 0;
  if (!EVP_HPKE_KEY_generate(key.get(), EVP_hpke_xwing()) ||
      !EVP_HPKE_KEY_private_key(key.get(), keys.secret_key.data(), &secret_size,
                                keys.secret_key.size()) ||
      !EVP_HPKE_KEY_public_key(key.get(), keys.public_key.data(), &public_size,
                               keys.public_key.size())) {
    return absl::InternalError("could not generate an X-Wing key");
  }
  keys.secret_key.resize(secret_size);
  keys.public_key.resize(public_size);
  return keys;
}

absl::StatusOr<DelegationResponse> SealBasis(const DelegationRequest& request, ByteView basis) {
  DelegationResponse response = {request.Fingerprint(), request.generation,
                                 Bytes(EVP_HPKE_MAX_ENC_LENGTH),
                                 Bytes(basis.size() + EVP_HPKE_MAX_OVERHEAD)};
  const Bytes info = HpkeInfo(response.request_fingerprint);
  const auto context = NewContext();
  size_t key_size = 0;
  size_t sealed_size = 0;
  if (!EVP_HPKE_CTX_setup_sender(context.get(), response.encapsulated_key.data(), &key_size,
                                 response.encapsulated_key.size(), EVP_hpke_xwing(),
                                 EVP_hpke_hkdf_sha256(), EVP_hpke_aes_256_gcm(),
                                 request.recipient_key.data(), request.recipient_key.size(),
                                 info.data(), info.size()) ||
      !EVP_HPKE_CTX_seal(context.get(), response.sealed_basis.data(), &sealed_size,
                         response.sealed_basis.size(), basis.data(), basis.size(), nullptr, 0)) {
    ERR_clear_error();
    return absl::InvalidArgumentError("the request's public key is not an X-Wing key");
  }
  response.encapsulated_key.resize(key_size);
  response.sealed_basis.resize(sealed_size);
  return response;
}

absl::StatusOr<SecretBytes> OpenBasis(const DelegationResponse& response, ByteView secret_key) {
  const Bytes info = HpkeInfo(response.request_fingerprint);
  const auto key = NewKey();
  const auto context = NewContext();
  SecretBytes basis(response.sealed_basis.size());
  size_t size = 0;
  if (!EVP_HPKE_KEY_init(key.get(), EVP_hpke_xwing(), secret_key.data(), secret_key.size()) ||
      !EVP_HPKE_CTX_setup_recipient(context.get(), key.get(), EVP_hpke_hkdf_sha256(),
                                    EVP_hpke_aes_256_gcm(), response.encapsulated_key.data(),
                                    response.encapsulated_key.size(), info.data(), info.size()) ||
      !EVP_HPKE_CTX_open(context.get(), basis.data(), &size, basis.size(),
                         response.sealed_basis.data(), response.sealed_basis.size(), nullptr, 0)) {
    return Damaged(kDelegationLabel);
  }
  basis.resize(size);
  return basis;
}

}  // namespace latte
