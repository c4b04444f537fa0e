// Options and output that several commands share.
#ifndef LATTE_CLIENT_CLI_COMMON_H_
#define LATTE_CLIENT_CLI_COMMON_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/command_line/command.h"
#include "client/command_line/json.h"
#include "core/realm/epochs.h"
#include "latte/client.h"

namespace latte::cli {

Option JsonOption();
Option RealmOption();
Option TimeoutOption();
Option ReasonOption();

absl::StatusOr<ClientOptions> ReadClientOptions(const Arguments& arguments);
absl::StatusOr<Client> OpenClient(const Arguments& arguments);
// From --realm, or else the profile.
absl::StatusOr<Sender> OpenSender(const Arguments& arguments);

// Empty without the option; InvalidArgument for an empty name, as from an unset shell variable.
absl::StatusOr<std::string> ReadName(const Arguments& arguments, std::string_view option);
// Empty without --reason; InvalidArgument for a blank one.
absl::StatusOr<std::string> ReadReason(const Arguments& arguments);

Epochs EpochsOf(const RealmInfo& realm);
// A number or a date. Nothing if the option was not given.
absl::StatusOr<std::optional<uint64_t>> ReadEpoch(const Arguments& arguments,
                                                  std::string_view option, const RealmInfo& realm);

// With the epoch's dates, if `realm` is the key's own.
std::string DescribeKey(const KeyInfo& key, const std::optional<RealmInfo>& realm);
Json KeyToJson(const KeyInfo& key, const std::optional<RealmInfo>& realm);

absl::Status Print(std::string_view text);
// One or the other, as --json says.
absl::Status Report(const Arguments& arguments, const Json& json, std::string_view text);
// On standard error.
void Notice(std::string_view message);

}  // namespace latte::cli

#endif  // LATTE_CLIENT_CLI_COMMON_H_
