#ifndef LATTE_SERVER_STORAGE_COMMANDS_LOCAL_STORE_H_
#define LATTE_SERVER_STORAGE_COMMANDS_LOCAL_STORE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/command_line/command.h"
#include "server/audit/log.h"
#include "server/config/config.h"

namespace latte {

Option ConfigOption();

// A configuration and its existing store.
struct LocalStore {
  static absl::StatusOr<LocalStore> Open(const std::string& config_file);

  Config config;
  std::unique_ptr<store::Store> store;
};

// The two audit records of a command that changes something: one before, and one after.
audit::Event BegunEvent(std::string_view command, std::string detail);
// Gives `outcome`. A failure to record it is only a warning, since the deed is done.
absl::Status RecordOutcome(audit::Log& log, const audit::Event& begun, absl::Status outcome);

class Manager;
// Runs `action` on the manager of --config, unsealed at the console, between those two records.
absl::Status RunUnsealed(const Arguments& arguments, const audit::Event& begun,
                         absl::FunctionRef<absl::Status(Manager&)> action);

void Warn(std::string_view message);

// InvalidArgument if writing to `path` would replace anything but an earlier file of its kind,
// which starts with `start`. A slip of the hand must not destroy a store or a key file.
absl::Status CheckReplaceable(const std::string& path, std::string_view start);

}  // namespace latte

#endif  // LATTE_SERVER_STORAGE_COMMANDS_LOCAL_STORE_H_
