#include "common/net/x509.h"

#include <openssl/bio.h>
#include <openssl/bn.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>

#include <algorithm>
#include <iterator>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/net/credential_file.h"
#include "common/os/files.h"
#include "core/format/text.h"

namespace latte {
namespace {

template <typename Object, typename Encode>
Bytes ToDer(Object* object, Encode encode) {
  uint8_t* data = nullptr;
  const int size = encode(object, &data);
  const bssl::UniquePtr<uint8_t> owner(data);
  return size > 0 ? Bytes(data, data + size) : Bytes();
}

std::string TextOf(const ASN1_STRING* value) {
  return std::string(
      AsText({ASN1_STRING_get0_data(value), static_cast<size_t>(ASN1_STRING_length(value))}));
}

std::string SerialOf(const X509& x509) {
  const bssl::UniquePtr<BIGNUM> number(ASN1_INTEGER_to_BN(X509_get0_serialNumber(&x509), nullptr));
  const bssl::UniquePtr<char> digits(number ? BN_bn2hex(number.get()) : nullptr);
  return digits ? digits.get() : "";
}

void CopySans(const X509& x509, Certificate& certificate) {
  const bssl::UniquePtr<GENERAL_NAMES> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(&x509, NID_subject_alt_name, nullptr, nullptr)));
  for (size_t i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), i);
    if (name->type == GEN_EMAIL) certificate.mail_sans.push_back(TextOf(name->d.ia5));
    if (name->type == GEN_URI) certificate.uri_sans.push_back(TextOf(name->d.ia5));
    if (name->type == GEN_DNS) certificate.dns_sans.push_back(TextOf(name->d.ia5));
  }
}

}  // namespace

bssl::UniquePtr<X509> ToX509(const Certificate& certificate) {
  const uint8_t* cursor = certificate.der.data();
  return bssl::UniquePtr<X509>(d2i_X509(nullptr, &cursor, certificate.der.size()));
}

absl::StatusOr<Certificate> FromX509(X509& x509) {
  Certificate certificate;
  certificate.der = ToDer(&x509, i2d_X509);
  const Bytes key = ToDer(X509_get_X509_PUBKEY(&x509), i2d_X509_PUBKEY);
  if (certificate.der.empty() || key.empty()) {
    return absl::InvalidArgumentError("a certificate is damaged");
  }
  SHA256(key.data(), key.size(), certificate.key_hash.data());
  const bssl::UniquePtr<char> subject(X509_NAME_oneline(X509_get_subject_name(&x509), nullptr, 0));
  certificate.subject = subject ? subject.get() : "";
  certificate.serial = SerialOf(x509);
  certificate.not_before = FromAsn1Time(X509_get0_notBefore(&x509));
  certificate.not_after = FromAsn1Time(X509_get0_notAfter(&x509));
  CopySans(x509, certificate);
  return certificate;
}

absl::Time FromAsn1Time(const ASN1_TIME* time) {
  int64_t seconds = 0;
  return ASN1_TIME_to_posix(time, &seconds) ? absl::FromUnixSeconds(seconds) : absl::InfinitePast();
}

absl::StatusOr<bssl::UniquePtr<EVP_PKEY>> ReadPrivateKey(const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(const SecretBytes saved, ReadSecretFile(file, kMaxCertificateFileBytes));
  ABSL_ASSIGN_OR_RETURN(CredentialFile holds,
                        WithContext(DecodeCredentialFile(saved, Keys::kRead), file));
  ABSL_RETURN_IF_ERROR(WithContext(holds.CheckHasOneKey(), file));
  return std::move(holds.keys.front());
}

SecretBytes PrivateKeyPem(EVP_PKEY& key) {
  // BoringSSL wipes what it frees.
  const bssl::UniquePtr<BIO> sink(BIO_new(BIO_s_mem()));
  const uint8_t* data = nullptr;
  size_t size = 0;
  if (PEM_write_bio_PrivateKey(sink.get(), &key, nullptr, nullptr, 0, nullptr, nullptr)) {
    BIO_mem_contents(sink.get(), &data, &size);
  }
  return {data, data + size};
}

absl::StatusOr<std::vector<Certificate>> ReadChainOf(const EVP_PKEY& key, const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Certificate> chain, ReadCertificates(file));
  const auto leaf = std::ranges::find_if(chain, [&](const Certificate& certificate) {
    return X509_check_private_key(ToX509(certificate).get(), &key) == 1;
  });
  ERR_clear_error();
  if (leaf == chain.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat(file, ": the certificate does not match the private key; replace both"));
  }
  std::rotate(chain.begin(), leaf, leaf + 1);
  return chain;
}

std::vector<Certificate> WithItsRoot(std::vector<Certificate> chain,
                                     std::span<const Certificate> authorities) {
  if (chain.size() != 1) return chain;
  const bssl::UniquePtr<X509> leaf = ToX509(chain.front());
  std::vector<Certificate> issuers;
  std::ranges::copy_if(authorities, std::back_inserter(issuers), [&](const Certificate& authority) {
    return X509_check_issued(ToX509(authority).get(), leaf.get()) == X509_V_OK;
  });
  // Where a CA was renewed or cross-signed, the choice is left to OpenSSL.
  if (issuers.size() == 1 && issuers != chain) {
    const bssl::UniquePtr<X509> issuer = ToX509(issuers.front());
    if (X509_check_issued(issuer.get(), issuer.get()) == X509_V_OK &&
        X509_verify(leaf.get(), X509_get0_pubkey(issuer.get())) == 1) {
      chain.push_back(issuers.front());
    }
  }
  ERR_clear_error();
  return chain;
}

}  // namespace latte
