#include <iostream>
#include <utility>
#include <vector>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/status/status_macros.h"
#include "client/command_line/parser.h"
#include "core/base/simd_path.h"
#include "core/realm/program.h"
#include "server/commands/commands.h"
#include "server/custody/memory_dumps.h"
#include "server/storage_commands/commands.h"

namespace latte {
namespace {

absl::Status Run(int argc, char** argv) {
  // What gRPC has to say reaches the user as a status, or the server's log.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  ABSL_RETURN_IF_ERROR(custody::ForbidMemoryDumps());
  ABSL_RETURN_IF_ERROR(CheckSimdEnvironment());

  Program program = {"latte-pkg", "Runs and administers the key managers of a Latte realm.", {}};
  for (const std::vector<Command>& group :
       {SetupCommands(), ReplicaCommands(), RevocationCommands(), RealmCommands(),
        DelegationCommands(), CertificateCommands(), CheckCommands(), StorageCommands(),
        std::vector{LoadCommand()}}) {
    program.commands.insert(program.commands.end(), group.begin(), group.end());
  }
  ABSL_RETURN_IF_ERROR(RunCommandLine(std::move(program), argc, argv));
  if (!std::cout.flush()) return absl::InternalError("cannot write to standard output");
  return absl::OkStatus();
}

}  // namespace
}  // namespace latte

int main(int argc, char** argv) {
  return latte::ReportAndExitStatus("latte-pkg", latte::Run(argc, argv));
}
