// The realm file: a realm's public key and key managers, signed by its root.
#ifndef LATTE_CORE_REALM_REALM_H_
#define LATTE_CORE_REALM_REALM_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/hash.h"
#include "core/realm/epochs.h"
#include "core/realm/names.h"
#include "core/schemes/latte/identity.h"
#include "core/schemes/latte/public_key.h"
#include "core/schemes/signature/verifier.h"

namespace latte {

inline constexpr std::string_view kRealmLabel = "LATTE REALM";
// With room to spare in one gRPC message.
inline constexpr size_t kMaxRealmFileBytes = 4'000'000;
inline constexpr size_t kMaxKeyManagers = 1000;
inline constexpr size_t kMaxAddressesPerManager = 64;
inline constexpr absl::Duration kDefaultRealmLifetime = absl::Hours(90 * 24);

// How the realm file lists the root or a department.
struct ManagerEntry {
  // Canonical; empty for the root.
  std::string department{};
  // 0 for the root, and from 1 for a department.
  uint64_t generation = 0;
  // "host:port" of each replica. An offline root has none.
  std::vector<std::string> addresses{};
  // A subject alternative name in each replica's certificate. Required if there are addresses.
  std::string san{};
  // Canonical. A domain does not cover its subdomains.
  std::vector<std::string> mail_domains{};
  // A public key of the realm's signature scheme, or empty while there is none.
  Bytes audit_key{};

  bool is_root() const { return department.empty(); }
  // Whether the canonical name `user` is in one of the mail domains.
  bool Serves(std::string_view user) const;
  std::string Describe() const { return DescribeManager(department); }
  bool operator==(const ManagerEntry&) const = default;
};

// What the root decides. To publish a change: copy, edit, raise the serial, and SignRealm.
struct RealmContents {
  // Canonical.
  std::string name;
  PublicKey public_key;
  absl::Duration epoch_length = kDefaultEpochLength;
  // The root, once, and the departments.
  std::vector<ManagerEntry> managers{};
  uint64_t serial = 1;
  // Stored to the second.
  absl::Time issued_at{};
  absl::Time expires_at{};
};

// A realm file that is valid and signed by the key that it carries. Whether it is the right realm
// is for its fingerprint to say. Immutable, thread-safe and cheap to copy.
class Realm {
 public:
  // InvalidArgument if `pem` is no realm file, DataLoss if it is damaged or its signature fails,
  // and FailedPrecondition if it needs a newer release.
  static absl::StatusOr<Realm> Parse(std::string_view pem);
  static absl::StatusOr<Realm> Load(const std::string& path);

  // The clean form, to store or send.
  const std::string& pem() const;
  const RealmContents& contents() const;
  const Digest& fingerprint() const;
  const Epochs& epochs() const;
  const SignatureScheme& signature_scheme() const;
  ByteView verification_key() const;

  const std::string& name() const { return contents().name; }
  const PublicKey& public_key() const { return contents().public_key; }
  const std::vector<ManagerEntry>& managers() const { return contents().managers; }
  uint64_t serial() const { return contents().serial; }

  // Null if there is no such department. "" is the root, which always exists.
  const ManagerEntry* FindManager(std::string_view department) const;

  // `generation` is ignored for the root, whose `department` is "".
  Identity ManagerIdentity(std::string_view department, uint64_t generation) const;
  Identity UserIdentity(const Recipient& recipient, uint64_t generation, uint64_t epoch) const;

  // InvalidArgument once the file has expired. Only senders need care.
  absl::Status CheckNotExpired(absl::Time now) const;
  // OK if this file may replace `held`: it is that very file, or has the same fingerprint, a
  // higher serial and no lower generation. Otherwise InvalidArgument.
  absl::Status CheckSucceeds(const Realm& held) const;

 private:
  struct State;
  explicit Realm(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

// 64 lower-case hex digits. Parsing also takes upper case, colons and white space.
std::string FormatFingerprint(const Digest& fingerprint);
absl::StatusOr<Digest> ParseFingerprint(std::string_view typed);

}  // namespace latte

#endif  // LATTE_CORE_REALM_REALM_H_
