// Revoking and reinstating names, and barring certificates. See admin_service.proto.
#ifndef LATTE_SERVER_MANAGER_REVOCATION_H_
#define LATTE_SERVER_MANAGER_REVOCATION_H_

#include "absl/status/status.h"
#include "proto/admin_service.pb.h"
#include "server/manager/manager.h"

namespace latte::admin {

absl::Status Revoke(Manager&, const v1::RevokeRequest&, v1::RevokeResponse&, audit::Event&);
absl::Status Reinstate(Manager&, const v1::ReinstateRequest&, v1::ReinstateResponse&,
                       audit::Event&);
absl::Status BarCertificate(Manager&, const v1::BarCertificateRequest&, v1::BarCertificateResponse&,
                            audit::Event&);

}  // namespace latte::admin

#endif  // LATTE_SERVER_MANAGER_REVOCATION_H_
