#include "client/cli/common.h"

#include <unistd.h>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/realm/files.h"
#include "core/realm/text.h"

namespace latte::cli {
namespace {

constexpr uint64_t kMaxTimeoutSeconds = 3600;

struct Period {
  std::string start;
  std::string end;
};

std::optional<Period> PeriodOf(const KeyInfo& key, const std::optional<RealmInfo>& realm) {
  if (!realm || realm->fingerprint != key.realm) return std::nullopt;
  const Epochs epochs = EpochsOf(*realm);
  if (!epochs.CheckRange(key.epoch).ok()) return std::nullopt;
  return Period{FormatUtc(epochs.Start(key.epoch)), FormatUtc(epochs.Start(key.epoch + 1))};
}

}  // namespace

Option JsonOption() { return {"--json", "Print JSON", Option::kFlag}; }

Option RealmOption() { return {"--realm", "A realm file to use in place of the profile's"}; }

Option TimeoutOption() { return {"--timeout", "Seconds to wait for servers (default 30)"}; }

Option ReasonOption() {
  return {"--reason", "Recover someone else's key, for this reason, which the audit log records"};
}

absl::StatusOr<ClientOptions> ReadClientOptions(const Arguments& arguments) {
  ClientOptions options = {.warn = Notice};
  if (arguments.Has("--timeout")) {
    ABSL_ASSIGN_OR_RETURN(const uint64_t seconds,
                          arguments.Number("--timeout", 0, 1, kMaxTimeoutSeconds));
    options.timeout = std::chrono::seconds(seconds);
  }
  return options;
}

absl::StatusOr<Client> OpenClient(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(ClientOptions options, ReadClientOptions(arguments));
  return Client::Open(std::move(options));
}

absl::StatusOr<Sender> OpenSender(const Arguments& arguments) {
  if (arguments.Has("--realm")) return Sender::FromRealmFile(arguments.Text("--realm"));
  absl::StatusOr<Sender> sender = Sender::FromProfile();
  if (!absl::IsNotFound(sender.status())) return sender;
  return absl::NotFoundError(absl::StrCat(sender.status().message(), ", or give --realm FILE"));
}

absl::StatusOr<std::string> ReadName(const Arguments& arguments, std::string_view option) {
  if (arguments.Has(option) && arguments.Text(option).empty()) {
    return absl::InvalidArgumentError("the name is empty; leave it out to mean your own");
  }
  return arguments.Text(option);
}

absl::StatusOr<std::string> ReadReason(const Arguments& arguments) {
  std::string reason = arguments.Text("--reason");
  absl::StripAsciiWhitespace(&reason);
  if (arguments.Has("--reason") && reason.empty()) {
    return absl::InvalidArgumentError("--reason is blank; say why the key is being recovered");
  }
  return reason;
}

// A verified realm file's epoch length is valid.
Epochs EpochsOf(const RealmInfo& realm) {
  return *Epochs::Create(absl::FromChrono(realm.epoch_length));
}

absl::StatusOr<std::optional<uint64_t>> ReadEpoch(const Arguments& arguments,
                                                  std::string_view option, const RealmInfo& realm) {
  if (!arguments.Has(option)) return std::nullopt;
  return EpochsOf(realm).Parse(arguments.Text(option));
}

std::string DescribeKey(const KeyInfo& key, const std::optional<RealmInfo>& realm) {
  std::string text = absl::StrCat(key.name, "  epoch ", key.epoch);
  if (const std::optional<Period> period = PeriodOf(key, realm)) {
    absl::StrAppend(&text, " (", period->start, " to ", period->end, ")");
  }
  if (key.generation != 0) absl::StrAppend(&text, "  generation ", key.generation);
  if (!realm || realm->fingerprint != key.realm) absl::StrAppend(&text, "  realm ", key.realm);
  return text;
}

Json KeyToJson(const KeyInfo& key, const std::optional<RealmInfo>& realm) {
  std::vector<std::pair<std::string_view, Json>> members = {{"name", key.name},
                                                            {"epoch", key.epoch},
                                                            {"generation", key.generation},
                                                            {"realm", key.realm}};
  if (const std::optional<Period> period = PeriodOf(key, realm)) {
    members.emplace_back("starts_at", period->start);
    members.emplace_back("ends_at", period->end);
  }
  return Json::Object(members);
}

absl::Status Print(std::string_view text) {
  return WriteAll(STDOUT_FILENO, AsBytes(Printable(text)), "standard output");
}

absl::Status Report(const Arguments& arguments, const Json& json, std::string_view text) {
  if (!arguments.Has("--json")) return Print(text);
  return WriteAll(STDOUT_FILENO, AsBytes(json.text() + "\n"), "standard output");
}

void Notice(std::string_view message) { absl::FPrintF(stderr, "latte: %s\n", Printable(message)); }

}  // namespace latte::cli
