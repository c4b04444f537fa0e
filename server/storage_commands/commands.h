// The subcommands that work on a key manager's store itself, whether or not its server runs.
#ifndef LATTE_SERVER_STORAGE_COMMANDS_COMMANDS_H_
#define LATTE_SERVER_STORAGE_COMMANDS_COMMANDS_H_

#include <vector>

#include "client/command_line/command.h"

namespace latte {

// All of those below.
std::vector<Command> StorageCommands();

std::vector<Command> AuditCommands();
std::vector<Command> BackupCommands();
Command RekeyCommand();

}  // namespace latte

#endif  // LATTE_SERVER_STORAGE_COMMANDS_COMMANDS_H_
