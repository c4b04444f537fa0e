#include "client/sdk/survey.h"

#include <algorithm>
#include <future>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/realm/resolve.h"
#include "core/realm/text.h"

namespace latte {
namespace {

using Clock = std::chrono::steady_clock;

// A manager that is down, or behind a firewall, should not hold up the answers of the others.
constexpr int kSurveyRounds = 3;
constexpr std::chrono::seconds kSurveyLimit(10);
constexpr std::chrono::minutes kRealmCheckInterval(5);

template <typename Rpc>
auto AskEach(Profile& profile, const Managers& managers, Deadline deadline, Rpc rpc) {
  using Reply = decltype(rpc(Endpoint()));
  deadline = std::min(deadline, Clock::now() + kSurveyLimit);
  std::vector<std::future<Reply>> pending;
  for (const ManagerEntry* manager : managers) {
    if (pending.size() == kMaxManagersAsked) break;
    pending.push_back(
        std::async([&, manager] { return profile.Ask(*manager, deadline, rpc, kSurveyRounds); }));
  }
  std::vector<Reply> replies;
  replies.reserve(pending.size());
  for (std::future<Reply>& reply : pending) replies.push_back(reply.get());
  return replies;
}

std::vector<Recipient> NamesByDomain(const Realm& realm,
                                     const std::vector<std::string>& addresses) {
  std::vector<Recipient> names;
  for (const ManagerEntry& manager : realm.managers()) {
    for (const std::string& address : addresses) {
      if (manager.Serves(address)) names.push_back({manager.department, address});
    }
  }
  return names;
}

// The names that the managers would issue. Aliases count only for a caller with no other name.
std::vector<std::string> IssuedNames(const Callers& callers, const std::vector<Recipient>& own) {
  std::vector<std::string> names;
  for (const CallerInfo& caller : callers.answers) {
    names.insert(names.end(), caller.names.begin(), caller.names.end());
  }
  const auto is_own = [&](const std::string& name) {
    return std::ranges::find(own, name, &Recipient::ToString) != own.end();
  };
  if (std::ranges::any_of(names, is_own)) std::erase_if(names, std::not_fn(is_own));
  return names;
}

// The caller's own managers first, then the root, then the rest.
absl::StatusOr<Managers> RealmSources(Profile& profile, const Realm& realm) {
  ABSL_ASSIGN_OR_RETURN(Managers sources, OwnManagers(profile, realm));
  const auto add = [&](const ManagerEntry* manager) {
    if (!manager->addresses.empty() && std::ranges::count(sources, manager) == 0) {
      sources.push_back(manager);
    }
  };
  add(realm.FindManager(""));
  for (const ManagerEntry& manager : realm.managers()) add(&manager);
  return sources;
}

absl::StatusOr<Realm> FetchRealm(Profile& profile, const Endpoint& endpoint) {
  ABSL_ASSIGN_OR_RETURN(const std::string pem, profile.connections.GetRealm(endpoint));
  return WithContext(Realm::Parse(pem), endpoint.address);
}

}  // namespace

absl::StatusOr<Managers> OwnManagers(Profile& profile, const Realm& realm) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> addresses, profile.MailAddresses());
  Managers own;
  Managers online;
  for (const ManagerEntry& manager : realm.managers()) {
    if (manager.addresses.empty()) continue;
    online.push_back(&manager);
    const auto serves = [&](const std::string& address) { return manager.Serves(address); };
    if (std::ranges::any_of(addresses, serves)) own.push_back(&manager);
  }
  if (online.empty()) return absl::UnavailableError("the realm file lists no server's address");
  return own.empty() ? online : own;
}

Callers AskWhoAmI(Profile& profile, const Managers& managers, Deadline deadline) {
  const auto rpc = [&](const Endpoint& endpoint) { return profile.connections.WhoAmI(endpoint); };
  Callers callers;
  for (absl::StatusOr<WhoAmIReply>& reply : AskEach(profile, managers, deadline, rpc)) {
    callers.failure.Update(reply.status());
    if (reply.ok()) callers.answers.push_back(std::move(reply->caller));
  }
  return callers;
}

absl::StatusOr<Recipient> OwnName(Profile& profile, const Realm& realm, Deadline deadline) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> addresses, profile.MailAddresses());
  const std::vector<Recipient> possible = NamesByDomain(realm, addresses);
  if (possible.size() == 1) return possible.front();

  ABSL_ASSIGN_OR_RETURN(const Managers managers, OwnManagers(profile, realm));
  const Callers callers = AskWhoAmI(profile, managers, deadline);
  const std::vector<std::string> names = IssuedNames(callers, possible);
  if (names.size() == 1) return RouteRecipient(realm, names.front());
  if (names.size() > 1 || managers.size() > kMaxManagersAsked) {
    return absl::InvalidArgumentError(absl::StrCat(
        "this certificate may have several names; give one. Found: ", absl::StrJoin(names, ", ")));
  }
  ABSL_RETURN_IF_ERROR(callers.failure);
  return absl::PermissionDeniedError(
      "no key manager issues keys to this certificate; see `latte whoami`");
}

absl::Status RefreshRealm(Profile& profile, Deadline deadline) {
  const Realm held = profile.realm();
  ABSL_ASSIGN_OR_RETURN(const Managers sources, RealmSources(profile, held));
  const auto rpc = [&](const Endpoint& endpoint) { return FetchRealm(profile, endpoint); };
  std::optional<Realm> newest;
  absl::Status failure;
  for (const absl::StatusOr<Realm>& offered : AskEach(profile, sources, deadline, rpc)) {
    const absl::Status usable = offered.ok() ? offered->CheckSucceeds(held) : offered.status();
    // A refused file says more than a manager that did not answer.
    if (!usable.ok() && (failure.ok() || offered.ok())) failure = usable;
    if (usable.ok() && (!newest || offered->serial() > newest->serial())) newest = *offered;
  }
  return newest ? profile.realms.Install(*newest) : failure;
}

void PickUpRealm(Profile& profile, const Realm& realm, const ManagerEntry& manager,
                 Deadline deadline) {
  const Deadline now = Clock::now();
  Deadline due = profile.next_realm_check;
  if (now < due ||
      !profile.next_realm_check.compare_exchange_strong(due, now + kRealmCheckInterval)) {
    return;
  }
  const auto rpc = [&](const Endpoint& endpoint) { return FetchRealm(profile, endpoint); };
  const absl::StatusOr<Realm> offered = profile.Ask(manager, deadline, rpc, /*rounds=*/1);
  if (!offered.ok() || offered->serial() <= realm.serial()) return;
  if (const absl::Status installed = profile.realms.Install(*offered); !installed.ok()) {
    profile.Warn(absl::StrCat("a newer realm file was not saved: ", installed.message()));
  }
}

}  // namespace latte
