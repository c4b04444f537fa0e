#include "server/storage_commands/local_store.h"

#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/files.h"
#include "core/realm/text.h"
#include "server/custody/console.h"
#include "server/manager/manager.h"
#include "server/metrics/outcome.h"

namespace latte {
namespace {

audit::Event Ended(audit::Event event, const absl::Status& outcome) {
  event.outcome = OutcomeOf(outcome);
  if (!outcome.ok()) absl::StrAppend(&event.detail, ": ", outcome.message());
  return event;
}

void WarnIfFailed(const absl::Status& status) {
  if (!status.ok()) Warn(status.message());
}

}  // namespace

Option ConfigOption() { return {"--config", "The key manager's configuration", Option::kRequired}; }

absl::StatusOr<LocalStore> LocalStore::Open(const std::string& config_file) {
  ABSL_ASSIGN_OR_RETURN(Config config, LoadConfig(config_file));
  ABSL_ASSIGN_OR_RETURN(auto store, store::Store::Open(config.store, store::IfAbsent::kFail));
  return LocalStore{std::move(config), std::move(store)};
}

audit::Event BegunEvent(std::string_view command, std::string detail) {
  audit::Event event = audit::LocalEvent(command, std::move(detail));
  event.outcome = kBegun;
  return event;
}

absl::Status RecordOutcome(audit::Log& log, const audit::Event& begun, absl::Status outcome) {
  WarnIfFailed(log.Append(Ended(begun, outcome)));
  return outcome;
}

absl::Status RunUnsealed(const Arguments& arguments, const audit::Event& begun,
                         absl::FunctionRef<absl::Status(Manager&)> action) {
  ABSL_ASSIGN_OR_RETURN(Config config, LoadConfig(arguments.Text("--config")));
  Monitor nobody;
  ABSL_ASSIGN_OR_RETURN(const auto manager,
                        Manager::Open(std::move(config), store::IfAbsent::kFail, nobody));
  ABSL_RETURN_IF_ERROR(manager->Record({begun}));
  absl::Status outcome = custody::UnsealAtConsole(manager->vault());
  if (outcome.ok()) outcome = action(*manager);
  WarnIfFailed(manager->Record({Ended(begun, outcome)}));
  return outcome;
}

void Warn(std::string_view message) {
  std::cerr << "latte-pkg: warning: " << Printable(message) << "\n";
}

absl::Status CheckReplaceable(const std::string& path, std::string_view start) {
  if (!FileExists(path)) return absl::OkStatus();
  if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
    ABSL_ASSIGN_OR_RETURN(const Descriptor file, OpenForReading(path));
    SecretBytes found(start.size());
    ABSL_ASSIGN_OR_RETURN(const size_t size, ReadSome(file.get(), found, path));
    if (size == 0 || AsText(found) == start) return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(path, " exists and is not an earlier file of this kind; choose another name"));
}

}  // namespace latte
