#include "server/storage_commands/commands.h"

namespace latte {

std::vector<Command> StorageCommands() {
  std::vector<Command> commands = AuditCommands();
  for (Command& command : BackupCommands()) commands.push_back(std::move(command));
  commands.push_back(RekeyCommand());
  return commands;
}

}  // namespace latte
