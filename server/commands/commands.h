// The subcommands of latte-pkg, apart from those in server/storage_commands.
#ifndef LATTE_SERVER_COMMANDS_COMMANDS_H_
#define LATTE_SERVER_COMMANDS_COMMANDS_H_

#include <vector>

#include "client/command_line/command.h"

namespace latte {

// sandbox, init, keygen, serve
std::vector<Command> SetupCommands();
// status, seal, unseal
std::vector<Command> ReplicaCommands();
// revoke, reinstate, bar
std::vector<Command> RevocationCommands();
// department ..., realm ..., exposure
std::vector<Command> RealmCommands();
// delegation ...
std::vector<Command> DelegationCommands();
// cert ...
std::vector<Command> CertificateCommands();
// config check, policy check
std::vector<Command> CheckCommands();
Command LoadCommand();

}  // namespace latte

#endif  // LATTE_SERVER_COMMANDS_COMMANDS_H_
