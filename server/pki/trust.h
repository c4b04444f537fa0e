// Checks a caller's certificate on every call. gRPC checks only at the handshake, which a channel
// outlives, and would pass a certificate whose issuer has no CRL.
#ifndef LATTE_SERVER_PKI_TRUST_H_
#define LATTE_SERVER_PKI_TRUST_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/realm/tls/certificate.h"

namespace latte {

struct CheckedCertificate {
  // Never null; empty if there was none to parse.
  std::shared_ptr<const Certificate> certificate;
  // OK, or Unauthenticated with the cause.
  absl::Status status;
};

// Thread-safe. It trusts nobody until it has authorities.
class Trust {
 public:
  Trust();
  ~Trust();

  void SetAuthorities(const std::vector<Certificate>& authorities);
  // PEM or DER. With any, every certificate of a chain needs a current CRL from its issuer.
  // After an error the earlier CRLs stay in force.
  absl::Status LoadCrls(const std::vector<std::string>& files);
  // When the first CRL expires.
  std::optional<absl::Time> crl_expiry() const;

  // `intermediates` gives the PEM of the others that the caller sent, and is rarely called: a good
  // verdict is kept until something in it expires or the authorities or CRLs change.
  CheckedCertificate Check(std::string_view leaf_pem,
                           absl::FunctionRef<std::string()> intermediates, absl::Time now);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace latte

#endif  // LATTE_SERVER_PKI_TRUST_H_
