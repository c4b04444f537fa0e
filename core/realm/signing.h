#ifndef LATTE_CORE_REALM_SIGNING_H_
#define LATTE_CORE_REALM_SIGNING_H_

#include "absl/status/statusor.h"
#include "core/realm/realm.h"
#include "core/schemes/signature/signer.h"

namespace latte {

// InvalidArgument, naming the field, if `contents` breaks a rule of the format.
absl::StatusOr<Realm> SignRealm(const RealmContents& contents, const Signer& root);

}  // namespace latte

#endif  // LATTE_CORE_REALM_SIGNING_H_
