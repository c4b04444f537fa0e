// The subcommands of `latte`.
#ifndef LATTE_CLIENT_CLI_COMMANDS_H_
#define LATTE_CLIENT_CLI_COMMANDS_H_

#include <vector>

#include "client/command_line/command.h"

namespace latte::cli {

std::vector<Command> FileCommands();
std::vector<Command> KeyCommands();
std::vector<Command> ProfileCommands();
std::vector<Command> AgeCommands();
Command DoctorCommand();

}  // namespace latte::cli

#endif  // LATTE_CLIENT_CLI_COMMANDS_H_
