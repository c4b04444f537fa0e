#ifndef LATTE_SERVER_AUDIT_CERTIFIED_KEYS_H_
#define LATTE_SERVER_AUDIT_CERTIFIED_KEYS_H_

#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/audit/record.h"
#include "server/store/state.h"

namespace latte::audit {

// Every audit key that the root has ever listed for one manager.
class CertifiedKeys {
 public:
  // Reads the store's realm files. DataLoss unless all have one fingerprint, and that is `realm`
  // if it is given.
  static absl::StatusOr<CertifiedKeys> Load(store::Reader& reader, std::string manager,
                                            std::optional<Digest> realm);

  // Nothing if the store has no realm file and none was given.
  const std::optional<Digest>& realm() const { return realm_; }

  // The heads in a signed statement. DataLoss unless one of the keys signed it under `label`.
  absl::StatusOr<Heads> Open(std::string_view label, std::string_view signed_statement) const;

 private:
  CertifiedKeys(std::string manager, std::optional<Digest> realm)
      : manager_(std::move(manager)), realm_(realm) {}
  absl::Status Add(const store::StoredRealm& stored);

  std::string manager_;
  std::optional<Digest> realm_;
  const SignatureScheme* scheme_ = nullptr;
  std::map<std::string, Bytes> keys_;
};

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_CERTIFIED_KEYS_H_
