#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"
#include "proto/admin_service.pb.h"
#include "server/commands/commands.h"
#include "server/commands/operator.h"

namespace latte {
namespace {

void PrintIssued(const google::protobuf::RepeatedPtrField<v1::IssuedKeys>& runs,
                 const Epochs& epochs) {
  for (const v1::IssuedKeys& run : runs) {
    std::string line = absl::StrCat("  ", run.name(), ": epoch ", run.first_epoch());
    if (run.last_epoch() != run.first_epoch()) absl::StrAppend(&line, " to ", run.last_epoch());
    absl::StrAppend(&line, " (", FormatUtc(epochs.Start(run.first_epoch())), " until ",
                    FormatUtc(epochs.Start(run.last_epoch() + 1)), ")");
    if (run.generation() != 0) absl::StrAppend(&line, ", generation ", run.generation());
    std::cout << Printable(line) << "\n";
  }
}

absl::Status Revoke(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, self.realm());
  ABSL_ASSIGN_OR_RETURN(const Recipient person, self.Route(arguments.Text("NAME")));
  v1::RevokeRequest request;
  request.set_name(person.ToString());
  request.set_reason(Printable(arguments.Text("--reason")));
  v1::RevokeResponse response;
  ABSL_RETURN_IF_ERROR(self.Call(person.department, request, response));

  std::cout << "revoked " << person.ToString() << "\n"
            << (response.issued().empty() ? "No key has been issued for this name.\n"
                                          : "These keys have left, and cannot be recalled:\n");
  PrintIssued(response.issued(), realm.epochs());
  if (!response.other_names().empty()) {
    std::cout << "Other managers serve this address's domain, and each revokes for itself:\n";
  }
  for (const std::string& name : response.other_names())
    std::cout << "  " << Printable(name) << "\n";
  return absl::OkStatus();
}

absl::Status Reinstate(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, self.realm());
  ABSL_ASSIGN_OR_RETURN(const Recipient person, self.Route(arguments.Text("NAME")));
  v1::ReinstateRequest request;
  request.set_name(person.ToString());
  request.set_same_person(arguments.Has("--same-person"));
  if (arguments.Has("--from-epoch")) {
    ABSL_ASSIGN_OR_RETURN(const uint64_t epoch,
                          realm.epochs().Parse(arguments.Text("--from-epoch")));
    request.set_from_epoch(epoch);
  }
  v1::ReinstateResponse response;
  ABSL_RETURN_IF_ERROR(self.Call(person.department, request, response));

  std::cout << "reinstated " << person.ToString() << " from epoch " << response.from_epoch() << " ("
            << FormatUtc(realm.epochs().Start(response.from_epoch())) << ")\n";
  if (request.same_person()) return absl::OkStatus();
  std::cout << "It needs a certificate dated after the revocation.\n";
  if (!response.issued().empty()) std::cout << "The earlier holder already has these keys:\n";
  PrintIssued(response.issued(), realm.epochs());
  return absl::OkStatus();
}

absl::Status Bar(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const std::string department, self.ChosenManager());
  v1::BarCertificateRequest request;
  ABSL_ASSIGN_OR_RETURN(*request.mutable_certificate(),
                        ReadCertificatePem(arguments.Text("CERTIFICATE")));
  v1::BarCertificateResponse response;
  ABSL_RETURN_IF_ERROR(self.Call(department, request, response));
  std::cout << DescribeManager(department) << " now refuses every certificate with that key\n";
  return absl::OkStatus();
}

}  // namespace

std::vector<Command> RevocationCommands() {
  const Option name = {"NAME", "department/user, /user or a mail address", Option::kRequired};
  return {
      {"revoke", "Refuse a name's keys from now on, for every epoch",
       "revoke eng/alice@example.com --reason 'left on 30 June'",
       WithOperatorOptions({name, {"--reason", "For the audit log"}}), Revoke},
      {"reinstate", "Open a revoked name again, from one epoch onward",
       "reinstate eng/alice@example.com --from-epoch 2031-09-01",
       WithOperatorOptions(
           {name,
            {"--from-epoch",
             "A number or a date (default: the first that the leaver had no part in)"},
            {"--same-person", "Accept certificates from before the revocation", Option::kFlag}}),
       Reinstate},
      {"bar", "Refuse a certificate's key at one manager, for good",
       "bar lost-laptop.pem --department eng",
       WithOperatorOptions({{"CERTIFICATE", "A PEM file", Option::kRequired}, DepartmentOption()}),
       Bar},
  };
}

}  // namespace latte
