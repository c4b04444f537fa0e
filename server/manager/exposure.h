// What each of a department's bases opens, from the root's realm files. See admin_service.proto.
#ifndef LATTE_SERVER_MANAGER_EXPOSURE_H_
#define LATTE_SERVER_MANAGER_EXPOSURE_H_

#include "proto/admin_service.pb.h"
#include "server/manager/manager.h"

namespace latte::admin {

absl::Status GetExposure(Manager&, const v1::GetExposureRequest&, v1::GetExposureResponse&,
                         audit::Event&);

}  // namespace latte::admin

#endif  // LATTE_SERVER_MANAGER_EXPOSURE_H_
