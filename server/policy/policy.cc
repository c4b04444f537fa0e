#include "server/policy/policy.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/realm/text.h"

namespace latte {
namespace {

constexpr size_t kMaxUriBytes = 2048;

std::string DomainWildcard(std::string_view address) {
  return absl::StrCat("*@", MailDomain(address));
}

// Every pattern that matches `san`, the most specific first.
std::vector<std::string> PatternsFor(std::string_view san) {
  if (!IsUri(san)) return {std::string(san), DomainWildcard(san), "*"};
  std::vector<std::string> patterns = {std::string(san)};
  for (size_t end = san.size(); end > 0; --end) {
    if (san[end - 1] == '/') patterns.push_back(absl::StrCat(san.substr(0, end), "*"));
  }
  return patterns;
}

}  // namespace

std::optional<std::string> UsableMailSan(std::string_view san) {
  std::string address = absl::AsciiStrToLower(san);
  if (!IsCanonicalName(address) || MailDomain(address).empty()) return std::nullopt;
  return address;
}

std::optional<std::string> UsableUriSan(std::string_view san) {
  const bool visible = std::ranges::all_of(san, [](char c) { return absl::ascii_isgraph(c); });
  if (!visible || !IsUri(san) || san.size() > kMaxUriBytes) return std::nullopt;
  return std::string(san);
}

absl::StatusOr<std::string> ParseCaller(std::string_view typed) {
  std::optional<std::string> san;
  if (IsUri(typed)) {
    san = UsableUriSan(absl::StripAsciiWhitespace(typed));
  } else {
    ABSL_ASSIGN_OR_RETURN(const std::string name, CanonicalName(typed));
    san = UsableMailSan(name);
  }
  if (san) return *san;
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(typed), " is neither a mail address nor a URI"));
}

bool Policy::Rule::Covers(std::string_view san, std::string_view user) const {
  if (users.empty()) return san == user;
  return users.contains(user) || users.contains(DomainWildcard(user));
}

absl::Status Policy::Rule::CheckEpoch(uint64_t epoch, const Epochs& epochs, absl::Time now) const {
  ABSL_RETURN_IF_ERROR(epochs.CheckStarted(epoch, now, future_epochs));
  // The skew counts here too, for a file made just before a boundary.
  if (!past_epochs || epochs.Start(epoch + *past_epochs + 1) + kClockSkew > now) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat("epoch ", epoch, " is too old: ", grounds,
                                                  " allows ", *past_epochs, " past epochs"));
}

Policy Policy::Default() {
  Policy policy;
  policy.rules_.push_back({.grounds = "the default policy"});
  policy.rules_by_caller_.emplace("*", 0);
  return policy;
}

bool Policy::Lists(std::string_view san) const {
  return IsOperator(san) || IsRecovery(san) || rules_by_caller_.contains(san);
}

std::vector<const Policy::Rule*> Policy::RulesFor(std::string_view san) const {
  std::vector<const Rule*> rules;
  if (IsOperator(san)) return rules;
  for (const std::string& pattern : PatternsFor(san)) {
    const auto [first, last] = rules_by_caller_.equal_range(pattern);
    for (auto entry = first; entry != last; ++entry) rules.push_back(&rules_[entry->second]);
  }
  return rules;
}

std::set<std::string> Policy::UsersOf(std::string_view san) const {
  std::set<std::string> users;
  for (const Rule* rule : RulesFor(san)) {
    if (rule->users.empty()) users.emplace(san);
    for (const std::string& user : rule->users) {
      if (!user.starts_with("*@")) users.insert(user);
    }
  }
  return users;
}

absl::Status Policy::CheckServes(const Realm& realm, const Recipient& recipient) const {
  const ManagerEntry* manager = realm.FindManager(recipient.department);
  if (manager == nullptr || !manager->Serves(recipient.user)) {
    return absl::PermissionDeniedError(
        absl::StrCat(recipient.ToString(), " is outside this manager's mail domains"));
  }
  const auto competes = [&](const ManagerEntry& other) {
    return &other != manager && other.Serves(recipient.user);
  };
  if (members_.contains(recipient.user) || std::ranges::none_of(realm.managers(), competes)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      absl::StrCat(manager->Describe(), " shares the domain of ", recipient.user,
                   " with another manager, and its policy does not list that member"));
}

std::vector<const Policy::Rule*> Policy::RulesCovering(std::string_view san,
                                                       const KeyClaim& claim) const {
  if (claim.recovery) {
    return IsRecovery(san) ? std::vector{&recovery_rule_} : std::vector<const Rule*>();
  }
  std::vector<const Rule*> rules = RulesFor(san);
  std::erase_if(rules, [&](const Rule* rule) { return !rule->Covers(san, claim.recipient.user); });
  return rules;
}

absl::Status Policy::Denial(std::span<const std::string> sans, const KeyClaim& claim) const {
  const std::string caller = sans.empty() ? "this certificate" : absl::StrJoin(sans, ", ");
  if (claim.recovery) return absl::PermissionDeniedError(caller + " lacks the recovery role");
  std::string_view hint;
  for (const std::string& san : sans) {
    if (IsOperator(san)) hint = "; an operator cannot fetch keys";
    if (IsRecovery(san)) hint = "; a recovery fetch needs a stated reason";
  }
  return absl::PermissionDeniedError(
      absl::StrCat("no rule gives ", caller, " the key of ", claim.recipient.ToString(), hint));
}

absl::StatusOr<Permit> Policy::Decide(std::span<const std::string> sans, const KeyClaim& claim,
                                      const Realm& realm, absl::Time now) const {
  absl::Status refusal;
  for (const std::string& san : sans) {
    for (const Rule* rule : RulesCovering(san, claim)) {
      ABSL_RETURN_IF_ERROR(CheckServes(realm, claim.recipient));
      const absl::Status timing = rule->CheckEpoch(claim.epoch, realm.epochs(), now);
      if (timing.ok()) return Permit{san, rule->grounds, rule->keys_per_minute};
      refusal.Update(timing);
    }
  }
  return refusal.ok() ? Denial(sans, claim) : refusal;
}

}  // namespace latte
