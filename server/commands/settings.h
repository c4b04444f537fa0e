// Options that several commands turn into the same requests.
#ifndef LATTE_SERVER_COMMANDS_SETTINGS_H_
#define LATTE_SERVER_COMMANDS_SETTINGS_H_

#include <vector>

#include "client/command_line/command.h"
#include "proto/admin_service.pb.h"
#include "server/manager/realm_changes.h"

namespace latte {

inline std::vector<Option> WithManagerOptions(std::vector<Option> options) {
  options.push_back({"--address", "host:port where clients reach a replica", Option::kRepeated});
  options.push_back({"--san", "The URI or DNS name in its servers' certificates"});
  options.push_back({"--domain", "A mail domain whose users it serves", Option::kRepeated});
  return options;
}

inline v1::ManagerSettings ManagerSettingsFrom(const Arguments& arguments) {
  v1::ManagerSettings settings;
  for (const std::string& address : arguments.List("--address")) settings.add_addresses(address);
  for (const std::string& domain : arguments.List("--domain")) settings.add_mail_domains(domain);
  settings.set_san(arguments.Text("--san"));
  return settings;
}

// 0 if --valid-days was not given.
inline absl::StatusOr<uint64_t> ValidDaysFrom(const Arguments& arguments) {
  return arguments.Number("--valid-days", 0, 1, kMaxValidDays);
}

}  // namespace latte

#endif  // LATTE_SERVER_COMMANDS_SETTINGS_H_
