#include "server/sandbox/layout.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "client/command_line/json.h"
#include "core/realm/atomic_file.h"
#include "core/realm/program.h"
#include "core/realm/text.h"
#include "server/manager/admin.h"
#include "server/manager/realm_changes.h"
#include "server/pki/authority.h"

namespace latte {
namespace {

constexpr size_t kMaxServers = 33;
constexpr size_t kMaxFolderNameBytes = 64;
constexpr absl::Duration kCertificateLifetime = absl::Hours(365 * 24);
constexpr std::string_view kOperatorSan = "spiffe://sandbox/operator";

// Text is written as JSON, which YAML reads.
constexpr std::string_view kConfig = R"(version: 1
listen: $0
metrics_listen: $1
policy_file: policy.yaml
tls:
  ca_file: ca.pem
  certificate_file: cert.pem
  key_file: key.pem
store:
  sqlite: store.db
custody:
  key_file: sealing.key
)";
constexpr std::string_view kDepartmentConfig = R"(department: $0
realm_file: ../../realm.pem
root:
  refresh_seconds: 2
)";
constexpr std::string_view kPolicy = R"(version: 1
operators: [$0]
members: $1
rules:
  - callers: ["*"]
)";

// `name` if it is plain and new; otherwise something like it, with a number.
std::string FolderName(std::string_view name, std::set<std::string>& taken) {
  std::string plain(name.substr(0, kMaxFolderNameBytes));
  std::ranges::replace_if(plain, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  std::string folder = plain;
  for (int i = 2; !taken.insert(folder).second; ++i) folder = absl::StrCat(plain, "-", i);
  return folder;
}

absl::StatusOr<Recipient> ParseUser(std::string_view typed) {
  ABSL_ASSIGN_OR_RETURN(Recipient recipient, WithContext(ParseRecipient(typed), "--user"));
  ABSL_RETURN_IF_ERROR(WithContext(ParseCaller(recipient.user).status(), "--user"));
  return recipient;
}

absl::Status WriteText(const std::string& file, std::string_view text) {
  return WriteFileAtomically(file, AsBytes(text), {.mode = 0644, .durable = false});
}

absl::Status IssueProfile(const SandboxLayout& layout, std::string_view san,
                          const std::string& directory) {
  return IssueCertificate(layout.authority(),
                          {.san = std::string(san), .lifetime = kCertificateLifetime}, directory);
}

absl::Status WriteServer(const SandboxLayout& layout, const std::string& department,
                         const SandboxServer& server) {
  const CertificateOrder order = {.san = server.san,
                                  .server = true,
                                  .hosts = {"localhost", "127.0.0.1"},
                                  .lifetime = kCertificateLifetime};
  ABSL_RETURN_IF_ERROR(IssueCertificate(layout.authority(), order, server.directory));
  std::string config = absl::Substitute(kConfig, server.port.address, server.metrics_port.address);
  if (!department.empty()) config += absl::Substitute(kDepartmentConfig, Json(department).text());
  ABSL_RETURN_IF_ERROR(WriteText(server.config_file(), config));
  return WriteText(
      server.directory + "/policy.yaml",
      absl::Substitute(kPolicy, Json(kOperatorSan).text(), Json::Array(server.members).text()));
}

v1::ManagerSettings SettingsOf(const SandboxServer& server) {
  std::set<std::string_view> domains;
  for (const std::string& member : server.members) domains.insert(MailDomain(member));
  v1::ManagerSettings settings;
  settings.add_addresses(server.port.address);
  settings.set_san(server.san);
  for (const std::string_view domain : domains) settings.add_mail_domains(domain);
  return settings;
}

template <typename Response>
absl::Status Administer(Manager& root, const google::protobuf::Message& request) {
  Response response;
  return RunAdmin(root, request, response, audit::LocalEvent(MethodName(request), ""));
}

absl::Status CreateRoot(const SandboxLayout& layout, const NewRealm& fresh, Monitor& monitor) {
  ABSL_ASSIGN_OR_RETURN(Config config, LoadConfig(layout.servers.at("").config_file()));
  ABSL_ASSIGN_OR_RETURN(const auto root,
                        Manager::Open(std::move(config), store::IfAbsent::kCreate, monitor));
  ABSL_RETURN_IF_ERROR(root->vault().Unseal().status());
  ABSL_RETURN_IF_ERROR(StoreNewRealm(*root, fresh));
  for (const auto& [department, server] : layout.servers) {
    if (department.empty()) continue;
    v1::SetManagerRequest entry;
    entry.set_manager(department);
    *entry.mutable_settings() = SettingsOf(server);
    ABSL_RETURN_IF_ERROR(Administer<v1::RealmUpdate>(*root, entry));
    v1::GrantDelegationRequest grant;
    grant.set_department(department);
    ABSL_RETURN_IF_ERROR(Administer<v1::GrantDelegationResponse>(*root, grant));
  }
  return WriteText(layout.realm_file(), root->keyring()->realm->pem());
}

}  // namespace

absl::StatusOr<SandboxLayout> PlanSandbox(const std::string& directory,
                                          const std::vector<std::string>& users) {
  if (users.empty()) return absl::InvalidArgumentError("give at least one --user");
  std::error_code error;
  SandboxLayout layout;
  layout.directory = std::filesystem::absolute(directory, error);
  if (error) return FileError(error.value(), "use the folder", Quoted(directory));
  if (FileExists(layout.authority())) {
    return absl::AlreadyExistsError(directory + " already holds a sandbox; choose a new folder");
  }
  layout.servers[""];
  std::set<std::string> user_folders;
  for (const std::string& typed : users) {
    ABSL_ASSIGN_OR_RETURN(const Recipient user, ParseUser(typed));
    layout.servers[user.department].members.insert(user.user);
    const std::string folder = FolderName(user.user.substr(0, user.user.find('@')), user_folders);
    layout.users.emplace(typed, SandboxUser{user.user, layout.directory + "/users/" + folder});
  }
  if (layout.servers.size() > kMaxServers) {
    return absl::InvalidArgumentError(
        absl::StrCat("a sandbox has at most ", kMaxServers - 1, " departments"));
  }
  std::set<std::string> server_folders;
  for (auto& [department, server] : layout.servers) {
    const std::string folder =
        department.empty() ? "root" : "departments/" + FolderName(department, server_folders);
    server.directory = layout.directory + "/" + folder;
    server.san = "spiffe://sandbox/" + folder;
    ABSL_ASSIGN_OR_RETURN(server.port, ReservedPort::Create());
    ABSL_ASSIGN_OR_RETURN(server.metrics_port, ReservedPort::Create());
  }
  return layout;
}

absl::Status CreateSandbox(const SandboxLayout& layout, v1::KeyGenRequest realm) {
  realm.set_realm_name("sandbox");
  *realm.mutable_root() = SettingsOf(layout.servers.at(""));
  Monitor nobody;
  ABSL_ASSIGN_OR_RETURN(const NewRealm fresh, GenerateRealm(realm, nobody));
  if (const ParameterSet& set = fresh.realm.public_key().set();
      !set.can_delegate() && layout.servers.size() > 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        set.name,
        " cannot delegate, so its users are the root's: write them as /alice@example.com"));
  }
  ABSL_RETURN_IF_ERROR(CreateAuthority(layout.authority(), "Latte sandbox", kCertificateLifetime));
  ABSL_RETURN_IF_ERROR(IssueProfile(layout, kOperatorSan, layout.operator_profile()));
  for (const auto& [name, user] : layout.users) {
    ABSL_RETURN_IF_ERROR(IssueProfile(layout, user.address, user.profile));
  }
  for (const auto& [department, server] : layout.servers) {
    ABSL_RETURN_IF_ERROR(WriteServer(layout, department, server));
  }
  return CreateRoot(layout, fresh, nobody);
}

absl::Status DistributeRealm(const SandboxLayout& layout, std::string_view pem) {
  for (const auto& [name, user] : layout.users) {
    ABSL_RETURN_IF_ERROR(WriteText(ProfilePaths{user.profile}.realm(), pem));
  }
  ABSL_RETURN_IF_ERROR(WriteText(ProfilePaths{layout.operator_profile()}.realm(), pem));
  return WriteText(layout.realm_file(), pem);
}

}  // namespace latte
