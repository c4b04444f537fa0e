// The parts of a manager's state that must only move forward, even across a restore.
#ifndef LATTE_SERVER_STORE_STATE_H_
#define LATTE_SERVER_STORE_STATE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/sql.h"

namespace latte::store {

struct StoredRealm {
  uint64_t serial;
  // The PEM text.
  std::string file;
};

// The realm file with the highest serial.
absl::StatusOr<std::optional<StoredRealm>> CurrentRealm(Reader& reader);
// Its serial, or 0: cheap enough to poll for another replica's change.
absl::StatusOr<uint64_t> CurrentRealmSerial(Reader& reader);
// AlreadyExists unless the serial is above all stored ones. Earlier files are kept, because they
// certify the keys of earlier audit checkpoints.
absl::Status AddRealm(Transaction& transaction, const StoredRealm& realm);
// In order of serial.
absl::Status ForEachRealm(Reader& reader,
                          absl::FunctionRef<absl::Status(const StoredRealm&)> visit);

// When a name passed from a leaver to someone else.
struct Handover {
  // Certificates up to this Unix second, and epochs before this one, are the leaver's.
  int64_t revoked_at = 0;
  uint64_t first_epoch = 0;

  bool operator==(const Handover&) const = default;
};

struct Revocation {
  // Set once the name is reinstated. Earlier epochs stay closed.
  std::optional<uint64_t> open_from_epoch = {};
  // When the name was last revoked, in Unix seconds, and the epoch at that time.
  int64_t revoked_at = 0;
  uint64_t revoked_in_epoch = 0;
  // Whether certificates from before `revoked_at` stay refused once the name is reinstated.
  bool refuses_earlier_certificates = true;
  // How the revoked person came by the name, if from a leaver. It outlasts their own return.
  std::optional<Handover> handover = {};

  bool Closes(uint64_t epoch) const { return !open_from_epoch || epoch < *open_from_epoch; }
  bool operator==(const Revocation&) const = default;
};

// `name` is canonical, and spelled as in the audit log: "eng/alice@example.com".
absl::StatusOr<std::optional<Revocation>> FindRevocation(Reader& reader, std::string_view name);
absl::Status PutRevocation(Transaction& transaction, std::string_view name,
                           const Revocation& revocation);
// Decodes the value of an entry of Kind::kRevocation.
absl::StatusOr<Revocation> ParseRevocation(std::string_view value);

// `certificate` is any bytes that identify one, such as the hash of its public key. A bar is
// never lifted.
absl::StatusOr<bool> IsBarred(Reader& reader, std::string_view certificate);
absl::Status Bar(Transaction& transaction, std::string_view certificate);

// A key that has left. The audit log adds these, and they outlast its archiving.
struct IssuedKey {
  std::string identity;
  uint64_t generation;
  uint64_t epoch;

  bool operator==(const IssuedKey&) const = default;
};

// In order of generation, then epoch.
absl::StatusOr<std::vector<IssuedKey>> KeysIssuedFor(Reader& reader, std::string_view identity);
// In order of identity, generation and epoch, holding one page in memory.
absl::Status ForEachIssuedKey(Reader& reader,
                              absl::FunctionRef<absl::Status(const IssuedKey&)> visit);
// Keys that are already there are skipped.
absl::Status AddIssuedKeys(Transaction& transaction, std::span<const IssuedKey> keys);

}  // namespace latte::store

#endif  // LATTE_SERVER_STORE_STATE_H_
