// bootstrap, whoami, realm show and realm update.
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/cli/common.h"
#include "core/realm/files.h"
#include "core/realm/realm.h"
#include "core/realm/text.h"

namespace latte::cli {
namespace {

std::string List(const std::vector<std::string>& items) {
  return items.empty() ? "none" : absl::StrJoin(items, ", ");
}

Json ManagerToJson(const ManagerInfo& manager) {
  return Json::Object({{"department", manager.department},
                       {"generation", manager.generation},
                       {"addresses", Json::Array(manager.addresses)},
                       {"mail_domains", Json::Array(manager.mail_domains)}});
}

std::string ManagerToText(const ManagerInfo& manager) {
  std::string text = DescribeManager(manager.department);
  if (manager.generation != 0) absl::StrAppend(&text, ", generation ", manager.generation);
  return absl::StrCat(text, "\n  addresses:    ", List(manager.addresses),
                      "\n  mail domains: ", List(manager.mail_domains), "\n");
}

absl::Status ReportRealm(const Arguments& arguments, const RealmInfo& realm) {
  ABSL_ASSIGN_OR_RETURN(const uint64_t epoch, EpochsOf(realm).At(absl::Now()));
  const absl::Time expiry = absl::FromUnixSeconds(realm.expires_at.time_since_epoch().count());
  std::string text =
      absl::StrCat("realm:       ", realm.name, "\nfingerprint: ", realm.fingerprint,
                   "\nschemes:     ", realm.parameter_set, ", ", realm.signature_scheme,
                   "\nserial:      ", realm.serial, "\nexpires:     ", FormatUtc(expiry),
                   expiry <= absl::Now() ? " (expired)" : "", "\nepoch:       ", epoch, ", until ",
                   FormatUtc(EpochsOf(realm).Start(epoch + 1)), " (each lasts ",
                   absl::FormatDuration(EpochsOf(realm).length()), ")\n");
  for (const ManagerInfo& manager : realm.managers) text += ManagerToText(manager);
  return Report(arguments,
                Json::Object({{"name", realm.name},
                              {"fingerprint", realm.fingerprint},
                              {"parameter_set", realm.parameter_set},
                              {"signature_scheme", realm.signature_scheme},
                              {"serial", realm.serial},
                              {"expires_at", FormatUtc(expiry)},
                              {"epoch_seconds", realm.epoch_length.count()},
                              {"current_epoch", epoch},
                              {"managers", Json::Array(realm.managers, ManagerToJson)}}),
                text);
}

absl::Status Bootstrap(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(ClientOptions options, ReadClientOptions(arguments));
  const BootstrapOptions bootstrap = {.server = arguments.Text("--server"),
                                      .fingerprint = arguments.Text("--fingerprint"),
                                      .ca_file = arguments.Text("--ca"),
                                      .certificate_file = arguments.Text("--cert"),
                                      .key_file = arguments.Text("--key")};
  const absl::StatusOr<Client> client = Client::Bootstrap(bootstrap, std::move(options));
  if (absl::IsNotFound(client.status())) {
    return absl::NotFoundError(absl::StrCat(client.status().message(),
                                            "; give your TLS files with --ca, --cert and --key"));
  }
  ABSL_RETURN_IF_ERROR(client.status());
  return ReportRealm(arguments, client->realm());
}

absl::Status WhoAmI(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Client client, OpenClient(arguments));
  ABSL_ASSIGN_OR_RETURN(const std::vector<CallerInfo> callers, client.WhoAmI());
  std::string text;
  for (const CallerInfo& caller : callers) {
    absl::StrAppend(&text, "at ", DescribeManager(caller.department),
                    "\n  you are:  ", List(caller.sans), "\n  roles:    ", List(caller.roles),
                    "\n  keys for: ", List(caller.names), "\n");
  }
  const auto to_json = [](const CallerInfo& caller) {
    return Json::Object({{"department", caller.department},
                         {"sans", Json::Array(caller.sans)},
                         {"roles", Json::Array(caller.roles)},
                         {"names", Json::Array(caller.names)}});
  };
  return Report(arguments, Json::Object({{"managers", Json::Array(callers, to_json)}}), text);
}

absl::Status ShowRealm(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Sender sender, OpenSender(arguments));
  return ReportRealm(arguments, sender.realm());
}

absl::StatusOr<RealmInfo> InstallFile(const Client& client, const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const std::string pem, ReadFile(path, kMaxRealmFileBytes));
  return WithContext(client.InstallRealm(pem), path);
}

absl::Status UpdateRealm(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Client client, OpenClient(arguments));
  const uint64_t before = client.realm().serial;
  ABSL_ASSIGN_OR_RETURN(const RealmInfo realm, arguments.Has("FILE")
                                                   ? InstallFile(client, arguments.Text("FILE"))
                                                   : client.RefreshRealm());
  const bool updated = realm.serial != before;
  return Report(
      arguments, Json::Object({{"updated", updated}, {"serial", realm.serial}}),
      absl::StrCat("the realm file of ", realm.name, updated ? " was updated" : " is current",
                   ": serial ", realm.serial, "\n"));
}

}  // namespace

std::vector<Command> ProfileCommands() {
  return {
      {.path = "bootstrap",
       .help = "Set up a profile: fetch the realm file and pin its fingerprint",
       .example = "bootstrap --server pkg.example.com:7443 --fingerprint 3f9c... "
                  "--ca ca.pem --cert me.pem --key me.key",
       .options = {{"--server", "HOST:PORT of any of the realm's servers", Option::kRequired},
                   {"--fingerprint", "The realm's, from a source you trust", Option::kRequired},
                   {"--ca", "The CA's certificate, unless the profile has it"},
                   {"--cert", "Your certificate, unless the profile has it"},
                   {"--key", "Its private key, unless the profile has it"},
                   TimeoutOption(),
                   JsonOption()},
       .run = Bootstrap},
      {.path = "whoami",
       .help = "Ask your key managers who you are and whose keys you may fetch",
       .example = "whoami",
       .options = {TimeoutOption(), JsonOption()},
       .run = WhoAmI},
      {.path = "realm show",
       .help = "Show the realm's fingerprint, expiry and key managers",
       .example = "realm show --realm realm.pem",
       .options = {RealmOption(), JsonOption()},
       .run = ShowRealm},
      {.path = "realm update",
       .help = "Get the newest realm file from the servers, or from a file; never an older one",
       .example = "realm update",
       .options = {{"FILE", "A realm file to install"}, TimeoutOption(), JsonOption()},
       .run = UpdateRealm},
  };
}

}  // namespace latte::cli
