// How a command reaches a key manager: over gRPC with the profile in LATTE_HOME, or, with
// --config, by opening its store on this machine.
#ifndef LATTE_SERVER_COMMANDS_OPERATOR_H_
#define LATTE_SERVER_COMMANDS_OPERATOR_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/command_line/command.h"
#include "core/realm/program.h"
#include "server/commands/files.h"
#include "server/manager/manager.h"
#include "server/rpc/remote.h"

namespace latte {

// Each gives `options` with more at its end: --server and --server-san, then also --config.
std::vector<Option> WithRemoteOptions(std::vector<Option> options);
std::vector<Option> WithOperatorOptions(std::vector<Option> options);
Option DepartmentOption();

// The manager whose configuration is --config, still sealed.
absl::StatusOr<std::unique_ptr<Manager>> OpenLocalManager(
    const Arguments& arguments, store::IfAbsent if_absent = store::IfAbsent::kFail);

class Operator {
 public:
  static absl::StatusOr<Operator> From(const Arguments& arguments);

  // The profile's realm file, or the store's.
  absl::StatusOr<Realm> realm() const;
  // The manager that --department or --server names; otherwise the root.
  absl::StatusOr<std::string> ChosenManager() const;
  // The user that `typed` names, by the realm file.
  absl::StatusOr<Recipient> Route(std::string_view typed) const;
  // Only --server, if it was given. Not with --config.
  absl::StatusOr<std::vector<Remote>> Replicas(const std::string& department) const;

  // Asks the manager's replicas in turn until one answers.
  absl::Status Call(const std::string& department, const google::protobuf::Message& request,
                    google::protobuf::Message& response) const;

  // Puts a later realm file into the profile, so that the next command can route by it.
  void Remember(const Realm& realm) const;

 private:
  Arguments arguments_;
  std::unique_ptr<Manager> local_;
  ProfilePaths profile_;
  std::optional<TlsCredentials> credentials_;
  std::optional<Realm> realm_;
};

// Prints, remembers and writes a realm file that a manager has answered with.
absl::Status Announce(const Operator& self, std::string_view realm_file, Output& output);

}  // namespace latte

#endif  // LATTE_SERVER_COMMANDS_OPERATOR_H_
