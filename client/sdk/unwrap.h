// From a file's stanzas to its file key: which stanza is the caller's, and where its key is.
#ifndef LATTE_CLIENT_SDK_UNWRAP_H_
#define LATTE_CLIENT_SDK_UNWRAP_H_

#include <span>

#include "absl/status/statusor.h"
#include "client/age/keys.h"
#include "client/age/stanza.h"
#include "client/sdk/profile.h"

namespace latte {

// However many stanzas a file has, it causes no more requests for keys than this.
inline constexpr int kMaxFetchesPerFile = 4;

// Tries cached keys, then the names in the certificate, then those that the managers in the file
// say the caller may use, such as aliases. PermissionDenied if no stanza is the caller's.
absl::StatusOr<age::FileKey> FindFileKey(Profile& profile, std::span<const age::Stanza> stanzas,
                                         const DecryptOptions& options);

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_UNWRAP_H_
