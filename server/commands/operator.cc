#include "server/commands/operator.h"

#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/realm/atomic_file.h"
#include "core/realm/resolve.h"
#include "server/custody/console.h"
#include "server/manager/admin.h"
#include "server/manager/issuance.h"
#include "server/manager/realm_changes.h"
#include "server/storage_commands/local_store.h"

namespace latte {

std::vector<Option> WithRemoteOptions(std::vector<Option> options) {
  options.push_back({"--server", "Call only the replica at this host:port"});
  options.push_back({"--server-san", "The SAN that --server must have, if no realm file says"});
  return options;
}

std::vector<Option> WithOperatorOptions(std::vector<Option> options) {
  options = WithRemoteOptions(std::move(options));
  options.push_back({"--config", "Work on this manager's store, instead of calling its server"});
  return options;
}

Option DepartmentOption() { return {"--department", "Which key manager; by default the root"}; }

absl::StatusOr<std::unique_ptr<Manager>> OpenLocalManager(const Arguments& arguments,
                                                          store::IfAbsent if_absent) {
  static Monitor nobody;
  ABSL_ASSIGN_OR_RETURN(Config config, LoadConfig(arguments.Text("--config")));
  return Manager::Open(std::move(config), if_absent, nobody);
}

absl::StatusOr<Operator> Operator::From(const Arguments& arguments) {
  Operator self;
  self.arguments_ = arguments;
  if (arguments.Has("--config")) {
    if (arguments.Has("--server") || arguments.Has("--department")) {
      return absl::InvalidArgumentError("--config goes with neither --server nor --department");
    }
    ABSL_ASSIGN_OR_RETURN(self.local_, OpenLocalManager(arguments));
    return self;
  }
  ABSL_ASSIGN_OR_RETURN(self.profile_, ProfilePaths::FromEnvironment());
  const ProfilePaths& profile = self.profile_;
  ABSL_ASSIGN_OR_RETURN(
      self.credentials_,
      TlsCredentials::Load({profile.ca(), profile.certificate(), profile.private_key()}));
  const bool needs_no_realm = arguments.Has("--server") && arguments.Has("--server-san");
  if (!needs_no_realm || FileExists(profile.realm())) {
    ABSL_ASSIGN_OR_RETURN(self.realm_, Realm::Load(profile.realm()));
  }
  return self;
}

absl::StatusOr<Realm> Operator::realm() const {
  if (local_) return StoredRealm(local_->store());
  return realm_ ? *realm_ : Realm::Load(profile_.realm());
}

absl::StatusOr<std::string> Operator::ChosenManager() const {
  if (local_) return local_->department();
  if (!realm_) return "";
  if (arguments_.Has("--department")) {
    ABSL_ASSIGN_OR_RETURN(const ManagerEntry entry,
                          FindDepartment(*realm_, arguments_.Text("--department")));
    return entry.department;
  }
  for (const ManagerEntry& entry : realm_->managers()) {
    if (std::ranges::count(entry.addresses, arguments_.Text("--server")) > 0)
      return entry.department;
  }
  return "";
}

absl::StatusOr<Recipient> Operator::Route(std::string_view typed) const {
  if (local_) return OwnRecipient(*local_, typed);
  ABSL_ASSIGN_OR_RETURN(const Realm held, realm());
  return RouteRecipient(held, typed);
}

absl::StatusOr<std::vector<Remote>> Operator::Replicas(const std::string& department) const {
  ManagerEntry entry = realm_ ? *realm_->FindManager(department) : ManagerEntry();
  if (arguments_.Has("--server")) entry.addresses = {arguments_.Text("--server")};
  entry.san = arguments_.Text("--server-san", entry.san);
  if (entry.addresses.empty() || entry.san.empty()) {
    return absl::UnavailableError("the realm file lists no server for " + entry.Describe() +
                                  "; use --config on its machine");
  }
  std::vector<Remote> replicas;
  replicas.reserve(entry.addresses.size());
  for (const std::string& address : entry.addresses) {
    replicas.emplace_back(*credentials_, address, entry.san);
  }
  return replicas;
}

absl::Status Operator::Call(const std::string& department, const google::protobuf::Message& request,
                            google::protobuf::Message& response) const {
  if (local_) {
    if (NeedsUnsealing(request)) ABSL_RETURN_IF_ERROR(custody::UnsealAtConsole(local_->vault()));
    return RunAdmin(*local_, request, response, audit::LocalEvent(MethodName(request), ""));
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<Remote> replicas, Replicas(department));
  absl::Status status;
  for (const Remote& replica : replicas) {
    status = replica.Call(request, response);
    if (!IsWorthAnotherReplica(status)) break;
  }
  return status;
}

void Operator::Remember(const Realm& realm) const {
  const bool is_news =
      !realm_ || (realm.serial() > realm_->serial() && realm.CheckSucceeds(*realm_).ok());
  if (local_ || !is_news) return;
  const absl::Status written =
      WriteFileAtomically(profile_.realm(), AsBytes(realm.pem()), {.mode = 0644});
  if (!written.ok()) Warn(written.message());
}

absl::Status Announce(const Operator& self, std::string_view realm_file, Output& output) {
  ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Parse(realm_file));
  std::cout << Summarize(realm) << "\n";
  self.Remember(realm);
  return output.Write(realm.pem());
}

}  // namespace latte
