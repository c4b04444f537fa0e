// Asking key managers for keys, and verifying and caching what they send.
#ifndef LATTE_CLIENT_SDK_EXTRACT_H_
#define LATTE_CLIENT_SDK_EXTRACT_H_

#include <vector>

#include "absl/status/statusor.h"
#include "client/sdk/profile.h"

namespace latte {

struct VerifiedKey {
  KeyId id;
  Decryptor decryptor;
  SecretBytes encoded;
};

// Caches nothing.
absl::StatusOr<VerifiedKey> FetchKey(Profile& profile, const Realm& realm, const KeyQuery& query,
                                     Deadline deadline);

// Caches the key. Failing to store it is a warning, since it can still be used.
UserKey KeepKey(Profile& profile, const VerifiedKey& key);

// See Client::Extract and Client::ExtractBatch.
absl::StatusOr<UserKey> ExtractKey(Profile& profile, const KeyRequest& request);
std::vector<absl::StatusOr<UserKey>> ExtractKeys(Profile& profile,
                                                 const std::vector<KeyRequest>& requests);

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_EXTRACT_H_
