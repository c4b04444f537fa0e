#include "client/sdk/profile_keys.h"

#include <algorithm>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/sdk/extract.h"
#include "client/sdk/holdings.h"
#include "client/sdk/race.h"
#include "core/format/age/threshold.h"
#include "core/format/text.h"

namespace latte {
namespace {

absl::Status WrongRealm(const Realm& current, const Stanzas& stanzas) {
  if (current.contents().compromised) {
    return absl::PermissionDeniedError(current.CheckNotExpired(absl::Now()).message());
  }
  return absl::PermissionDeniedError(absl::StrCat(
      "wrong realm: the file is for the realm with the fingerprint ",
      FormatFingerprint(stanzas.front().id.realm), ", but this profile is in ",
      DescribeRealm(current), "; point LATTE_HOME at the other profile, or see `latte realm add`"));
}

bool HasOwnAddress(const Holding& holding) {
  const auto addresses = holding.profile->MailAddresses().value_or(std::vector<std::string>());
  return std::ranges::any_of(holding.stanzas, [&](const LatteStanza& stanza) {
    return std::ranges::count(addresses, stanza.id.recipient.user) > 0;
  });
}

// The first key from any of the realms where the certificate's own address is a recipient. Only
// then are the other realms asked, in turn.
absl::StatusOr<DecryptionKey> FetchAny(std::vector<Holding> holdings, const DecryptOptions& options,
                                       Deadline deadline) {
  absl::Status failure;
  const auto others = std::ranges::stable_partition(holdings, HasOwnAddress).begin();
  if (others - holdings.begin() > 1) {
    Race race(options, deadline);
    std::for_each(holdings.begin(), others, [&](const Holding& holding) { race.Start(holding); });
    absl::StatusOr<DecryptionKey> key = race.Winner();
    if (key.ok()) return key;
    failure = key.status();
    holdings.erase(holdings.begin(), others);
  }
  for (const Holding& holding : holdings) {
    absl::StatusOr<DecryptionKey> key = FetchFor(holding, *holding.profile, options, deadline);
    if (key.ok()) return key;
    const std::string partner = "partner " + DescribeRealm(holding.realm);
    failure = MoreTelling(
        failure, holding.is_partners() ? WithContext(key.status(), partner) : key.status());
  }
  return failure;
}

absl::StatusOr<DecryptionKey> FindKey(Profile& profile, const Stanzas& stanzas,
                                      const DecryptOptions& options, Deadline deadline) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Holding> holdings,
                        FindHoldings(profile, stanzas, options.name, kMaxRealmsPerFile));
  if (holdings.empty()) return WrongRealm(profile.realm(), stanzas);
  for (const Holding& holding : holdings) {
    if (absl::StatusOr<DecryptionKey> key = FindCached(holding, options); key.ok()) return key;
  }
  return FetchAny(std::move(holdings), options, deadline);
}

}  // namespace

absl::StatusOr<DecryptionKey> ProfileKeys::KeyFor(const FileRecipients& recipients) {
  const Stanzas& stanzas = KeyAccess::Of(recipients);
  const Deadline deadline = profile_.NewDeadline();
  absl::StatusOr<DecryptionKey> key = FindKey(profile_, stanzas, options_, deadline);
  if (!absl::IsPermissionDenied(key.status())) return key;
  Stanzas unknown = stanzas;
  std::erase_if(unknown, [&](const LatteStanza& stanza) {
    return profile_.partners->Find(stanza.id.realm).ok();
  });
  Race race(options_, deadline);
  race.StartLearning(profile_, {unknown});
  absl::StatusOr<DecryptionKey> later = race.Winner();
  return absl::IsCancelled(later.status()) ? key : later;
}

void ProfileKeys::KeysFor(std::span<const Stanzas> lists, Take take) {
  std::vector<Holding> to_fetch;
  // Empty for each share but those of a realm that the profile lacks.
  std::vector<Stanzas> lacking(lists.size());
  std::set<const Profile*> have_a_share;
  for (size_t share = 0; share < lists.size(); ++share) {
    if (lists[share].empty()) continue;
    absl::StatusOr<std::vector<Holding>> holdings =
        FindHoldings(profile_, lists[share], options_.name, kMaxRealmsPerShare);
    if (holdings.ok() && holdings->empty()) {
      lacking[share] = lists[share];
      continue;
    }
    if (!holdings.ok()) {
      take(share, holdings.status());
      continue;
    }
    have_a_share.insert(holdings->front().profile.get());
    const auto is_cached = [&](const Holding& each) { return FindCached(each, options_).ok(); };
    if (const auto cached = std::ranges::find_if(*holdings, is_cached); cached != holdings->end()) {
      if (take(share, FindCached(*cached, options_))) return;
      continue;
    }
    for (Holding& holding : *holdings) to_fetch.emplace_back(std::move(holding)).share = share;
  }
  Race race(options_, profile_.NewDeadline());
  for (const Holding& holding : to_fetch) race.Start(holding);
  race.StartLearning(profile_, lacking, have_a_share);
  while (const std::optional<Race::Result> result = race.Next()) {
    if (take(result->share, result->key)) return;
    lacking[result->share].clear();
  }
  for (size_t share = 0; share < lacking.size(); ++share) {
    if (lacking[share].empty()) continue;
    take(share,
         absl::PermissionDeniedError(
             "the profile lacks this realm; run `latte realm add FILE` with its realm file"));
  }
}

}  // namespace latte
