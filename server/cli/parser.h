#ifndef LATTE_SERVER_CLI_PARSER_H_
#define LATTE_SERVER_CLI_PARSER_H_

#include <span>

#include "absl/status/status.h"
#include "server/cli/command.h"

namespace latte {

// Runs the command that the arguments name, or prints the help that they ask for.
absl::Status RunCommandLine(std::span<const Command> commands, int argc, char** argv);

}  // namespace latte

#endif  // LATTE_SERVER_CLI_PARSER_H_
