// Which of a profile and its partners answers for a file's stanzas, and the key from one of them.
#ifndef LATTE_CLIENT_SDK_HOLDINGS_H_
#define LATTE_CLIENT_SDK_HOLDINGS_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/sdk/decrypt.h"
#include "client/sdk/profile.h"

namespace latte {

// A share is for one realm and, while a rotation is under way, the one before it.
inline constexpr size_t kMaxRealmsPerShare = 2;

// A file's stanzas of one realm, and the profile or partner that answers for that realm.
struct Holding {
  std::shared_ptr<Profile> profile;
  Realm realm;
  Stanzas stanzas;
  // Which of a threshold file's shares they are.
  size_t share = 0;

  bool is_partners() const { return !profile->paths.parent.empty(); }
};

inline std::shared_ptr<Profile> Borrowed(Profile& profile) {
  return {std::shared_ptr<void>(), &profile};
}

// The first `most`, with the profile's own realm first. Empty if it has none of the realms.
absl::StatusOr<std::vector<Holding>> FindHoldings(Profile& profile, const Stanzas& stanzas,
                                                  std::string_view name, size_t most);

// Whether this is a partner that the caller only sends to. Its servers need not hear of a file.
bool IsOutsiderAt(Profile& profile);

absl::StatusOr<DecryptionKey> FindCached(const Holding& holding, const DecryptOptions& options);
// `through` is the holding's profile, or another of the same folder.
absl::StatusOr<DecryptionKey> FetchFor(const Holding& holding, Profile& through,
                                       const DecryptOptions& options, Deadline deadline);

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_HOLDINGS_H_
