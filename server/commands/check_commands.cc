#include <iostream>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/realm/resolve.h"
#include "core/realm/text.h"
#include "server/commands/commands.h"
#include "server/commands/operator.h"
#include "server/manager/issuance.h"
#include "server/manager/realm_changes.h"
#include "server/storage_commands/local_store.h"

namespace latte {
namespace {

absl::Status CheckTls(const Config& config, const std::optional<Realm>& realm) {
  ABSL_ASSIGN_OR_RETURN(const TlsCredentials credentials, TlsCredentials::Load(config.tls));
  ABSL_RETURN_IF_ERROR(Trust().LoadCrls(config.crl_files));
  const std::string& file = config.tls.certificate_file;
  const Certificate certificate = credentials.certificate();
  if (absl::Now() < certificate.not_before || absl::Now() > certificate.not_after) {
    return absl::InvalidArgumentError(absl::StrCat(file, " is valid only from ",
                                                   FormatUtc(certificate.not_before), " until ",
                                                   FormatUtc(certificate.not_after)));
  }
  // The file may be the department's first, and the SAN changed since.
  if (realm && !certificate.HasSan(realm->FindManager(config.department)->san)) {
    Warn(absl::StrCat(file, " lacks the SAN that ", config.realm_file, " names, ",
                      realm->FindManager(config.department)->san));
  }
  return absl::OkStatus();
}

absl::Status CheckConfig(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Config config, LoadConfig(arguments.Text("--config")));
  ABSL_RETURN_IF_ERROR(Policy::Load(config.policy_file).status());
  std::optional<Realm> realm;
  if (!config.realm_file.empty()) {
    ABSL_ASSIGN_OR_RETURN(realm, Realm::Load(config.realm_file));
    ABSL_RETURN_IF_ERROR(FindDepartment(*realm, config.department).status());
  }
  if (!config.listen.empty()) ABSL_RETURN_IF_ERROR(CheckTls(config, realm));
  std::cout << "valid: " << DescribeManager(config.department)
            << (config.listen.empty() ? ", without a server" : ", listening on " + config.listen)
            << "\n";
  return absl::OkStatus();
}

absl::StatusOr<KeyClaim> ClaimFrom(const Arguments& arguments, const Manager& manager,
                                   const Realm& realm) {
  ABSL_ASSIGN_OR_RETURN(Recipient recipient, OwnRecipient(manager, arguments.Text("NAME")));
  ABSL_ASSIGN_OR_RETURN(const uint64_t epoch, arguments.Has("--epoch")
                                                  ? realm.epochs().Parse(arguments.Text("--epoch"))
                                                  : realm.epochs().At(absl::Now()));
  return KeyClaim{std::move(recipient), epoch, arguments.Has("--recovery")};
}

absl::Status CheckPolicy(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Config config, LoadConfig(arguments.Text("--config")));
  config.policy_file = arguments.Text("--policy", config.policy_file);
  Monitor nobody;
  ABSL_ASSIGN_OR_RETURN(const auto manager, Manager::Open(config, store::IfAbsent::kFail, nobody));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, StoredRealm(manager->store()));
  ABSL_ASSIGN_OR_RETURN(const KeyClaim claim, ClaimFrom(arguments, *manager, realm));
  ABSL_ASSIGN_OR_RETURN(const std::string san, ParseCaller(arguments.Text("CALLER")));

  const absl::Status standing =
      IsUri(san) ? absl::OkStatus() : CheckNotRevoked(*manager, san, absl::InfiniteFuture());
  ABSL_RETURN_IF_ERROR(WithContext(standing, "refused"));
  ABSL_ASSIGN_OR_RETURN(
      const Permit permit,
      WithContext(Authorize(*manager, *manager->policy(), realm, {&san, 1}, claim), "refused"));
  std::cout << "allowed: " << permit.grounds << " gives " << san << " the key of "
            << claim.recipient.ToString() << " for epoch " << claim.epoch;
  if (permit.keys_per_minute) std::cout << ", at most " << *permit.keys_per_minute << " a minute";
  std::cout << "\n";
  return absl::OkStatus();
}

}  // namespace

std::vector<Command> CheckCommands() {
  return {
      {"config check",
       "Check a configuration and the files that it names, without its store",
       "config check --config eng.yaml",
       {ConfigOption()},
       CheckConfig},
      {"policy check",
       "Explain whether a caller would get a name's key",
       "policy check alice@example.com sales@example.com --config eng.yaml",
       {{"CALLER", "A mail or URI SAN", Option::kRequired},
        {"NAME", "The name whose key is asked for", Option::kRequired},
        ConfigOption(),
        {"--epoch", "A number or a date (default: now)"},
        {"--recovery", "As a recovery fetch", Option::kFlag},
        {"--policy", "Try this policy file instead of the configured one"}},
       CheckPolicy},
  };
}

}  // namespace latte
