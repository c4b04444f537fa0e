#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/realm/text.h"
#include "server/commands/commands.h"
#include "server/commands/operator.h"
#include "server/commands/settings.h"

namespace latte {
namespace {

// Sends a request whose answer holds a realm file.
template <typename Response = v1::RealmUpdate>
absl::StatusOr<Response> CallForRealm(const Arguments& arguments,
                                      const google::protobuf::Message& request) {
  ABSL_ASSIGN_OR_RETURN(Output output, Output::Open(arguments, kRealmLabel));
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const std::string department, self.ChosenManager());
  Response response;
  ABSL_RETURN_IF_ERROR(self.Call(department, request, response));
  if (response.realm_file().empty()) return absl::UnavailableError("there is no realm yet");
  ABSL_RETURN_IF_ERROR(Announce(self, response.realm_file(), output));
  return response;
}

absl::Status CallRoot(const Arguments& arguments, const google::protobuf::Message& request,
                      google::protobuf::Message& response) {
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  return self.Call("", request, response);
}

absl::StatusOr<std::string> NamedDepartment(const Arguments& arguments) {
  return WithContext(CanonicalName(arguments.Text("DEPARTMENT")), "department");
}

absl::Status SetManager(const Arguments& arguments) {
  v1::SetManagerRequest request;
  if (arguments.Has("DEPARTMENT")) {
    ABSL_ASSIGN_OR_RETURN(*request.mutable_manager(), NamedDepartment(arguments));
  }
  *request.mutable_settings() = ManagerSettingsFrom(arguments);
  return CallForRealm(arguments, request).status();
}

absl::Status Grant(const Arguments& arguments) {
  v1::GrantDelegationRequest request;
  ABSL_ASSIGN_OR_RETURN(*request.mutable_department(), NamedDepartment(arguments));
  if (arguments.Has("--certificate")) {
    ABSL_ASSIGN_OR_RETURN(*request.mutable_certificate(),
                          ReadCertificatePem(arguments.Text("--certificate")));
  }
  v1::GrantDelegationResponse response;
  ABSL_RETURN_IF_ERROR(CallRoot(arguments, request, response));
  std::cout << "granted generation " << response.generation() << " of " << request.department()
            << " to one request from " << Printable(arguments.Text("--certificate", response.san()))
            << "\n";
  return absl::OkStatus();
}

absl::Status Rotate(const Arguments& arguments) {
  v1::RaiseGenerationRequest request;
  ABSL_ASSIGN_OR_RETURN(*request.mutable_department(), NamedDepartment(arguments));
  for (const std::string& file : arguments.List("--bar")) {
    ABSL_ASSIGN_OR_RETURN(*request.add_bar_certificates(), ReadCertificatePem(file));
  }
  ABSL_ASSIGN_OR_RETURN(const auto response,
                        CallForRealm<v1::RaiseGenerationResponse>(arguments, request));
  std::cout << request.department() << " is now at generation " << response.generation()
            << "; certificates barred at the root: " << response.barred_certificates()
            << "\nNext: latte-pkg department grant " << request.department()
            << " --certificate NEW-CERTIFICATE\n";
  return absl::OkStatus();
}

std::string DescribeExposure(const v1::GetExposureResponse::Generation& generation) {
  const auto date = [](int64_t seconds) { return FormatUtc(absl::FromUnixSeconds(seconds)); };
  const std::string opens = absl::StrCat(
      "generation ", generation.generation(), ", published ", date(generation.published_at()),
      "\n  Its basis opens every file encrypted under it, for any epoch, to any address at: ",
      absl::StrJoin(generation.mail_domains(), ", "), "\n  ");
  if (generation.superseded_at() == 0) {
    return opens + "It is current: all new files use it, until `latte-pkg department rotate`.";
  }
  const bool still_usable = absl::FromUnixSeconds(generation.usable_until()) > absl::Now();
  return absl::StrCat(opens, "It was superseded ", date(generation.superseded_at()),
                      ". Senders with a superseded realm file ",
                      still_usable ? "still make new files under it, until "
                                   : "could make new files under it until ",
                      date(generation.usable_until()), ".");
}

absl::Status ShowExposure(const Arguments& arguments) {
  v1::GetExposureRequest request;
  ABSL_ASSIGN_OR_RETURN(*request.mutable_department(), NamedDepartment(arguments));
  v1::GetExposureResponse response;
  ABSL_RETURN_IF_ERROR(CallRoot(arguments, request, response));
  for (const auto& generation : response.generations()) {
    std::cout << Printable(DescribeExposure(generation)) << "\n";
  }
  return absl::OkStatus();
}

absl::Status Renew(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const uint64_t days, ValidDaysFrom(arguments));
  v1::RenewRealmRequest request;
  request.set_valid_days(days);
  return CallForRealm(arguments, request).status();
}

absl::Status Export(const Arguments& arguments) {
  return CallForRealm<v1::GetStatusResponse>(arguments, v1::GetStatusRequest()).status();
}

absl::Status Install(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Load(arguments.Text("FILE")));
  v1::InstallRealmRequest request;
  request.set_realm_file(realm.pem());
  return CallForRealm(arguments, request).status();
}

}  // namespace

std::vector<Command> RealmCommands() {
  const Option department = {"DEPARTMENT", "The department's name", Option::kRequired};
  const Option output = OutputOption("Write the new realm file here");
  return {
      {"department set", "Add a department to the realm, or change the settings that are given",
       "department set eng --address eng.example.com:7443 --san spiffe://example.com/latte/eng "
       "--domain example.com",
       WithOperatorOptions(WithManagerOptions({department, output})), SetManager},
      {"department grant", "Let one request from a department obtain its basis",
       "department grant eng --certificate eng/cert.pem",
       WithOperatorOptions(
           {department, {"--certificate", "The requester's; optional only the first time"}}),
       Grant},
      {"department rotate", "Raise a department's generation, and bar its old certificate",
       "department rotate eng --bar stolen-cert.pem",
       WithOperatorOptions(
           {department, {"--bar", "A further certificate to bar", Option::kRepeated}, output}),
       Rotate},
      {"exposure", "Say what each of a department's bases opens", "exposure eng",
       WithOperatorOptions({department}), ShowExposure},
      {"realm set-root", "Change the root's settings that are given",
       "realm set-root --address root.example.com:7443",
       WithOperatorOptions(WithManagerOptions({output})), SetManager},
      {"realm renew", "Sign the realm file again, with a later expiry", "realm renew -o realm.pem",
       WithOperatorOptions({{"--valid-days", "By default as many as the current file"}, output}),
       Renew},
      {"realm export", "Write the realm file that a manager serves", "realm export -o realm.pem",
       WithOperatorOptions(
           {OutputOption("Where to write it", Option::kRequired), DepartmentOption()}),
       Export},
      {"realm install", "Make a manager serve a later realm file",
       "realm install realm.pem --department eng",
       WithOperatorOptions({{"FILE", "Signed by the root", Option::kRequired}, DepartmentOption()}),
       Install},
  };
}

}  // namespace latte
