// Who may have which keys from one manager, and who administers it. See docs/policy.md.
#ifndef LATTE_SERVER_POLICY_POLICY_H_
#define LATTE_SERVER_POLICY_POLICY_H_

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/realm/realm.h"

namespace latte {

// A mail SAN in lower case, or a URI SAN as it is. Nothing for any other text: a SAN is never
// trimmed or repaired.
std::optional<std::string> UsableMailSan(std::string_view san);
std::optional<std::string> UsableUriSan(std::string_view san);
inline bool IsUri(std::string_view usable_san) { return usable_san.find(':') != usable_san.npos; }
// Either kind, as someone typed it.
absl::StatusOr<std::string> ParseCaller(std::string_view typed);

// A request for the key of one of this manager's users.
struct KeyClaim {
  Recipient recipient;
  uint64_t epoch;
  bool recovery = false;
};

struct Permit {
  // The one SAN that earned it.
  std::string san;
  // "the rule at line 12" or "the recovery role".
  std::string grounds;
  std::optional<uint32_t> keys_per_minute;
};

// Immutable. SANs are as the functions above return them, and users are canonical.
class Policy {
 public:
  static constexpr size_t kMaxBytes = 8 << 20;

  // For a server without a policy file: everyone's own address, and no operator.
  static Policy Default();
  // `file` is for messages.
  static absl::StatusOr<Policy> Parse(std::string_view yaml, const std::string& file);
  // Default() for an empty path.
  static absl::StatusOr<Policy> Load(const std::string& file);

  bool IsOperator(std::string_view san) const { return operators_.contains(san); }
  bool IsRecovery(std::string_view san) const { return recovery_.contains(san); }
  // Whether the file has this very address as a caller.
  bool Lists(std::string_view san) const;
  bool HasRuleFor(std::string_view san) const { return !RulesFor(san).empty(); }
  // The users whose keys rules give to `san`, leaving out those that only a wildcard covers.
  std::set<std::string> UsersOf(std::string_view san) const;

  // PermissionDenied unless the user is the manager's: in its domains and, where another manager
  // has the domain too, a member.
  absl::Status CheckServes(const Realm& realm, const Recipient& recipient) const;

  // Judges each SAN on its own; one permit is enough. OutOfRange if only the date stands in the
  // way, and otherwise PermissionDenied with the reason.
  absl::StatusOr<Permit> Decide(std::span<const std::string> sans, const KeyClaim& claim,
                                const Realm& realm, absl::Time now) const;

 private:
  class Parser;
  using Names = std::set<std::string, std::less<>>;

  struct Rule {
    std::string grounds;
    // Addresses and "*@domain". Empty for the caller's own address.
    Names users = {};
    std::optional<uint32_t> past_epochs = {};
    uint32_t future_epochs = 0;
    std::optional<uint32_t> keys_per_minute = {};

    bool Covers(std::string_view san, std::string_view user) const;
    absl::Status CheckEpoch(uint64_t epoch, const Epochs& epochs, absl::Time now) const;
  };

  // The most specific first.
  std::vector<const Rule*> RulesFor(std::string_view san) const;
  std::vector<const Rule*> RulesCovering(std::string_view san, const KeyClaim& claim) const;
  absl::Status Denial(std::span<const std::string> sans, const KeyClaim& claim) const;

  Names operators_;
  Names recovery_;
  Names members_;
  Rule recovery_rule_ = {.grounds = "the recovery role"};
  std::vector<Rule> rules_;
  // From each pattern in `callers` to positions in `rules_`.
  std::multimap<std::string, size_t, std::less<>> rules_by_caller_;
};

}  // namespace latte

#endif  // LATTE_SERVER_POLICY_POLICY_H_
