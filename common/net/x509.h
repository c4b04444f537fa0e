// BoringSSL's own objects, for the few files that check or issue certificates.
#ifndef LATTE_COMMON_NET_X509_H_
#define LATTE_COMMON_NET_X509_H_

#include <openssl/evp.h>
#include <openssl/x509.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/net/certificate.h"
#include "core/base/secret.h"

namespace latte {

// Never null for a certificate from ParseCertificates.
bssl::UniquePtr<X509> ToX509(const Certificate& certificate);
absl::StatusOr<Certificate> FromX509(X509& x509);

// The infinite past if `time` is malformed.
absl::Time FromAsn1Time(const ASN1_TIME* time);

// The one unencrypted RSA, ECDSA or Ed25519 key in a file. See credential_file.h.
absl::StatusOr<bssl::UniquePtr<EVP_PKEY>> ReadPrivateKey(const std::string& file);
// PKCS#8.
SecretBytes PrivateKeyPem(EVP_PKEY& key);

// The certificates of `file`, starting with the one that `key` belongs to.
absl::StatusOr<std::vector<Certificate>> ReadChainOf(const EVP_PKEY& key, const std::string& file);

// Adds to a lone certificate the root among `authorities` that signed it, if no other could have.
// OpenSSL would otherwise look for that root in each handshake, and check its signature again.
std::vector<Certificate> WithItsRoot(std::vector<Certificate> chain,
                                     std::span<const Certificate> authorities);

}  // namespace latte

#endif  // LATTE_COMMON_NET_X509_H_
