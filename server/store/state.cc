#include "server/store/state.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/store/entries.h"
#include "server/store/rows.h"

namespace latte::store {
namespace {

constexpr std::string_view kRevocationVersion = "1";
constexpr std::string_view kNeverOpen = "-";

// Twenty digits, so that names sort as serials do.
std::string RealmName(uint64_t serial) { return absl::StrCat(absl::Dec(serial, absl::kZeroPad20)); }

absl::Status Damaged(std::string_view what) {
  return absl::DataLossError(
      absl::StrCat("the store holds a damaged ", what, "; restore a backup"));
}

IssuedKey ToIssuedKey(const Row& row) {
  return {std::string(row.Blob(0)), static_cast<uint64_t>(row.Number(1)),
          static_cast<uint64_t>(row.Number(2))};
}

std::vector<Value> Columns(const IssuedKey& key) {
  return {key.identity, static_cast<int64_t>(key.generation), static_cast<int64_t>(key.epoch)};
}

}  // namespace

absl::StatusOr<uint64_t> CurrentRealmSerial(Reader& reader) {
  ABSL_ASSIGN_OR_RETURN(const auto name, LastName(reader, Kind::kRealmFile));
  uint64_t serial = 0;
  if (name && !absl::SimpleAtoi(*name, &serial)) return Damaged("realm serial");
  return serial;
}

absl::StatusOr<std::optional<StoredRealm>> CurrentRealm(Reader& reader) {
  ABSL_ASSIGN_OR_RETURN(const uint64_t serial, CurrentRealmSerial(reader));
  ABSL_ASSIGN_OR_RETURN(auto file, Get(reader, Kind::kRealmFile, RealmName(serial)));
  if (!file) return std::nullopt;
  return StoredRealm{serial, *std::move(file)};
}

absl::Status AddRealm(Transaction& transaction, const StoredRealm& realm) {
  ABSL_ASSIGN_OR_RETURN(const uint64_t current, CurrentRealmSerial(transaction));
  if (realm.serial <= current) {
    return absl::AlreadyExistsError(absl::StrCat("the store already has realm file ", current,
                                                 ", and ", realm.serial, " is not newer"));
  }
  return Put(transaction, Kind::kRealmFile, RealmName(realm.serial), realm.file);
}

absl::Status ForEachRealm(Reader& reader,
                          absl::FunctionRef<absl::Status(const StoredRealm&)> visit) {
  return ForEach(reader, Kind::kRealmFile, [&](const Entry& entry) {
    uint64_t serial = 0;
    if (!absl::SimpleAtoi(entry.name, &serial)) return Damaged("realm serial");
    return visit({serial, entry.value});
  });
}

absl::StatusOr<Revocation> ParseRevocation(std::string_view value) {
  const std::vector<std::string_view> words = absl::StrSplit(value, absl::MaxSplits(' ', 6));
  Revocation revocation;
  if ((words.size() != 5 && words.size() != 7) || words[0] != kRevocationVersion ||
      !absl::SimpleAtoi(words[1], &revocation.revoked_at) ||
      !absl::SimpleAtoi(words[2], &revocation.revoked_in_epoch) ||
      !absl::SimpleAtob(words[3], &revocation.refuses_earlier_certificates) ||
      (words[4] != kNeverOpen &&
       !absl::SimpleAtoi(words[4], &revocation.open_from_epoch.emplace()))) {
    return Damaged("revocation");
  }
  if (words.size() == 5) return revocation;
  Handover& handover = revocation.handover.emplace();
  if (!absl::SimpleAtoi(words[5], &handover.revoked_at) ||
      !absl::SimpleAtoi(words[6], &handover.first_epoch)) {
    return Damaged("revocation");
  }
  return revocation;
}

absl::StatusOr<std::optional<Revocation>> FindRevocation(Reader& reader, std::string_view name) {
  ABSL_ASSIGN_OR_RETURN(const auto value, Get(reader, Kind::kRevocation, name));
  if (!value) return std::nullopt;
  return ParseRevocation(*value);
}

absl::Status PutRevocation(Transaction& transaction, std::string_view name,
                           const Revocation& revocation) {
  const std::string open_from = revocation.open_from_epoch
                                    ? absl::StrCat(*revocation.open_from_epoch)
                                    : std::string(kNeverOpen);
  std::string value =
      absl::StrCat(kRevocationVersion, " ", revocation.revoked_at, " ", revocation.revoked_in_epoch,
                   " ", revocation.refuses_earlier_certificates ? "1 " : "0 ", open_from);
  if (const std::optional<Handover>& handover = revocation.handover) {
    absl::StrAppend(&value, " ", handover->revoked_at, " ", handover->first_epoch);
  }
  return Put(transaction, Kind::kRevocation, name, value);
}

absl::StatusOr<bool> IsBarred(Reader& reader, std::string_view certificate) {
  ABSL_ASSIGN_OR_RETURN(const auto value, Get(reader, Kind::kBarred, certificate));
  return value.has_value();
}

absl::Status Bar(Transaction& transaction, std::string_view certificate) {
  return Put(transaction, Kind::kBarred, certificate, "");
}

absl::StatusOr<std::vector<IssuedKey>> KeysIssuedFor(Reader& reader, std::string_view identity) {
  return Select(reader,
                "SELECT identity, generation, epoch FROM issued_keys WHERE identity = $1"
                " ORDER BY generation, epoch",
                {identity}, ToIssuedKey);
}

absl::Status ForEachIssuedKey(Reader& reader,
                              absl::FunctionRef<absl::Status(const IssuedKey&)> visit) {
  const auto fetch = [&](const IssuedKey* last) {
    std::vector<Value> parameters = last != nullptr ? Columns(*last) : std::vector<Value>{"", 0, 0};
    parameters.emplace_back(kPageRows);
    return Select(reader,
                  "SELECT identity, generation, epoch FROM issued_keys"
                  " WHERE (identity, generation, epoch) > ($1, $2, $3)"
                  " ORDER BY identity, generation, epoch LIMIT $4",
                  parameters, ToIssuedKey);
  };
  return ForEachPage(fetch, visit);
}

absl::Status AddIssuedKeys(Transaction& transaction, std::span<const IssuedKey> keys) {
  // Replicas that insert the same keys in different orders would deadlock.
  std::vector<std::vector<Value>> rows;
  for (const IssuedKey& key : keys) rows.push_back(Columns(key));
  std::ranges::sort(rows);
  std::vector<Value> values;
  for (const std::vector<Value>& row : rows) values.insert(values.end(), row.begin(), row.end());
  return InsertRows(transaction, "issued_keys", 3, values, "ON CONFLICT DO NOTHING");
}

}  // namespace latte::store
