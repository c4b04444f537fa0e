#include <iostream>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "server/commands/commands.h"
#include "server/commands/files.h"
#include "server/commands/operator.h"
#include "server/commands/settings.h"
#include "server/custody/console.h"
#include "server/sandbox/sandbox.h"
#include "server/serve/serve.h"
#include "server/storage_commands/local_store.h"

namespace latte {
namespace {

std::vector<Option> WithSchemeOptions(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"--set", "The parameter set, latte-1 to latte-4 (default: latte-4)"},
                  {"--signer", "The signature scheme (default: ml-dsa-65)"},
                  {"--allow-weak", "Accept a set or signer below 120 bits", Option::kFlag},
                  {"--epoch-seconds", "The length of an epoch (default: 604800, a week)"},
                  {"--valid-days", "How long each realm file is valid (default: 90)"}});
  return options;
}

std::vector<Option> WithNewRealmOptions(std::vector<Option> options) {
  options.push_back(OutputOption("Write the realm file here"));
  return WithSchemeOptions(WithManagerOptions(std::move(options)));
}

absl::StatusOr<v1::KeyGenRequest> KeyGenRequestFrom(const Arguments& arguments) {
  v1::KeyGenRequest request;
  request.set_realm_name(arguments.Text("--name"));
  request.set_parameter_set(arguments.Text("--set"));
  request.set_signature_scheme(arguments.Text("--signer"));
  request.set_allow_weak(arguments.Has("--allow-weak"));
  ABSL_ASSIGN_OR_RETURN(const uint64_t seconds,
                        arguments.Number("--epoch-seconds", 0, 1, std::numeric_limits<int>::max()));
  request.set_epoch_seconds(seconds);
  ABSL_ASSIGN_OR_RETURN(const uint64_t days, ValidDaysFrom(arguments));
  request.set_valid_days(days);
  *request.mutable_root() = ManagerSettingsFrom(arguments);
  return request;
}

// All that can be refused is checked before any share is dealt.
absl::Status InitRoot(Manager& root, const Arguments& arguments) {
  if (!arguments.Has("--name")) {
    return absl::InvalidArgumentError("give the realm's --name, or --empty to use `keygen` later");
  }
  ABSL_ASSIGN_OR_RETURN(const v1::KeyGenRequest request, KeyGenRequestFrom(arguments));
  ABSL_RETURN_IF_ERROR(RequireNoRealm(root.store()));
  ABSL_ASSIGN_OR_RETURN(Output output, Output::Open(arguments, kRealmLabel));
  ABSL_ASSIGN_OR_RETURN(const NewRealm fresh, GenerateRealm(request, root.monitor()));
  ABSL_RETURN_IF_ERROR(root.vault().Initialize(custody::PrintShares));
  ABSL_RETURN_IF_ERROR(StoreNewRealm(root, fresh));
  ABSL_RETURN_IF_ERROR(root.Record({audit::LocalEvent("init", Summarize(fresh.realm))}));
  std::cerr << "created " << Summarize(fresh.realm) << "\n";  // Standard output is for shares.
  return output.Write(fresh.realm.pem());
}

absl::Status InitEmpty(Manager& manager, const Arguments& arguments) {
  for (const Option& option : WithNewRealmOptions({{"--name", ""}})) {
    if (!arguments.Has(option.name)) continue;
    return absl::InvalidArgumentError(option.name + " is only for a root that makes its realm now");
  }
  ABSL_RETURN_IF_ERROR(OfferConfiguredRealm(manager));
  if (const std::optional<Realm> realm = manager.keyring()->realm) {
    std::cerr << Summarize(*realm) << "\n";
  }
  ABSL_RETURN_IF_ERROR(manager.vault().Initialize(custody::PrintShares));
  return manager.Record({audit::LocalEvent("init", "without a basis")});
}

absl::Status Init(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const auto manager, OpenLocalManager(arguments, store::IfAbsent::kCreate));
  const bool makes_realm = manager->config().is_root() && !arguments.Has("--empty");
  return makes_realm ? InitRoot(*manager, arguments) : InitEmpty(*manager, arguments);
}

absl::Status RemoteKeyGen(Arguments arguments) {
  if (!arguments.Has("--server-san")) arguments.Set("--server-san", {arguments.Text("--san")});
  ABSL_ASSIGN_OR_RETURN(const v1::KeyGenRequest request, KeyGenRequestFrom(arguments));
  ABSL_ASSIGN_OR_RETURN(Output output, Output::Open(arguments, kRealmLabel));
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  v1::RealmUpdate update;
  ABSL_RETURN_IF_ERROR(self.Call("", request, update));
  return Announce(self, update.realm_file(), output);
}

absl::Status RunServer(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Config config, LoadConfig(arguments.Text("--config")));
  return Serve(config);
}

absl::Status StartSandbox(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const v1::KeyGenRequest realm, KeyGenRequestFrom(arguments));
  return RunSandbox(arguments.Text("--dir"), arguments.List("--user"), realm);
}

}  // namespace

std::vector<Command> SetupCommands() {
  return {
      {"sandbox", "Run a throwaway realm on loopback ports, until SIGTERM",
       "sandbox --dir /tmp/latte --user eng/alice@example.com",
       WithSchemeOptions({{"--dir", "The folder for its files", Option::kRequired},
                          {"--user", "department/address or /address", Option::kRepeated}}),
       StartSandbox},
      {"init", "Make a manager's store and sealing key, and for a root its realm",
       "init --config root.yaml --name example.com --address root.example.com:7443 "
       "--san spiffe://example.com/latte/root -o realm.pem",
       WithNewRealmOptions({ConfigOption(),
                            {"--name", "The realm's name"},
                            {"--empty", "Leave a root's realm to `keygen`", Option::kFlag}}),
       Init},
      {"keygen", "Have a running, empty root make its realm",
       "keygen --server root.example.com:7443 --name example.com --address root.example.com:7443 "
       "--san spiffe://example.com/latte/root",
       WithRemoteOptions(WithNewRealmOptions({{"--name", "The realm's name", Option::kRequired}})),
       RemoteKeyGen},
      {"serve",
       "Run a root or a department, until SIGTERM",
       "serve --config eng.yaml",
       {ConfigOption()},
       RunServer},
  };
}

}  // namespace latte
