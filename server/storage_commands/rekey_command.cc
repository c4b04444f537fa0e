#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/custody/console.h"
#include "server/custody/header.h"
#include "server/manager/manager.h"
#include "server/storage_commands/commands.h"
#include "server/storage_commands/local_store.h"
#include "server/store/purge.h"

namespace latte {
namespace {

// What the operator must do next, and what the rekey has not achieved.
void Advise(const Arguments& arguments, const custody::Config& next) {
  std::cerr << "Rekeyed. Make a new backup: earlier ones open only with the earlier custody.\n";
  if (arguments.Has("--to")) {
    std::cerr << "Restart every replica with the custody section of " << arguments.Text("--to")
              << ".\n";
  } else if (std::holds_alternative<custody::Shares>(next)) {
    std::cerr << "Unseal every running replica with the new shares.\n";
  } else {
    std::cerr << "The key file or token key is unchanged; --to replaces one that has leaked.\n";
  }
}

absl::Status Reseal(Manager& manager, const custody::Config& next) {
  ABSL_RETURN_IF_ERROR(manager.vault().Rekey(next, custody::PrintShares));
  const absl::Status purged = store::PurgeOverwritten(manager.store(), manager.config().store);
  if (!purged.ok()) {
    Warn(absl::StrCat("the store's files still open with the earlier custody, because ",
                      purged.message(), "; rekey again when no backup or export is running"));
  }
  return absl::OkStatus();
}

absl::Status Rekey(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Config next,
                        LoadConfig(arguments.Text("--to", arguments.Text("--config"))));
  const std::string_view method = custody::MethodName(custody::MethodOf(next.custody));
  ABSL_RETURN_IF_ERROR(
      RunUnsealed(arguments, BegunEvent("rekey", absl::StrCat("to ", method)),
                  [&](Manager& manager) { return Reseal(manager, next.custody); }));
  Advise(arguments, next.custody);
  return absl::OkStatus();
}

}  // namespace

Command RekeyCommand() {
  return {"rekey",
          "Seal every secret again under a fresh key, by the same or another method. Old shares "
          "are read from standard input, and new ones are written to standard output.",
          "rekey --config eng.yaml --to eng-with-token.yaml",
          {ConfigOption(), {"--to", "A configuration whose custody section is to take over"}},
          Rekey};
}

}  // namespace latte
