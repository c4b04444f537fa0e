#include <limits>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/cli/report.h"
#include "core/format/resolve.h"
#include "core/format/text.h"
#include "proto/recovery_service.pb.h"
#include "server/commands/commands.h"
#include "server/commands/findings.h"
#include "server/commands/operator.h"

namespace latte {
namespace {

constexpr uint32_t kSecondsInHour = 3600;

std::string FormatSeconds(int64_t unix_seconds) {
  return FormatUtc(absl::FromUnixSeconds(unix_seconds));
}

Json ToJson(const v1::RecoveryState& recovery) {
  return Json::Object({{"id", recovery.id()},
                       {"state", recovery.state()},
                       {"requester", recovery.requester()},
                       {"realm", absl::BytesToHexString(recovery.realm_fingerprint())},
                       {"names", Json::Array(recovery.names())},
                       {"first_epoch", recovery.first_epoch()},
                       {"last_epoch", recovery.last_epoch()},
                       {"reason", recovery.reason()},
                       {"requested_at", FormatSeconds(recovery.requested_at())},
                       {"expires_at", FormatSeconds(recovery.expires_at())},
                       {"approved_by", Json::Array(recovery.approved_by())},
                       {"approvals_required", recovery.approvals_required()}});
}

std::string ToText(const v1::RecoveryState& recovery, const Realm& realm) {
  std::string epochs = absl::StrCat(recovery.first_epoch(), " to ", recovery.last_epoch());
  if (recovery.realm_fingerprint() == AsText(realm.fingerprint())) {
    absl::StrAppend(&epochs, " (", FormatUtc(realm.epochs().Start(recovery.first_epoch())),
                    " until ", FormatUtc(realm.epochs().Start(recovery.last_epoch() + 1)), ")");
  } else {
    absl::StrAppend(&epochs, " of realm ", absl::BytesToHexString(recovery.realm_fingerprint()));
  }
  std::string text;
  for (const std::string& line :
       {absl::StrCat(recovery.id(), ": ", recovery.state()), "  requester: " + recovery.requester(),
        "  names:     " + absl::StrJoin(recovery.names(), ", "), "  epochs:    " + epochs,
        "  reason:    " + recovery.reason(),
        absl::StrCat("  approvals: ", recovery.approved_by_size(), " of ",
                     recovery.approvals_required(), recovery.approved_by().empty() ? "" : ": ",
                     absl::StrJoin(recovery.approved_by(), ", ")),
        "  expires:   " + FormatSeconds(recovery.expires_at())}) {
    absl::StrAppend(&text, OneLine(line), "\n");
  }
  return text;
}

absl::Status ReportStep(const Arguments& arguments, const v1::RecoveryState& recovery,
                        const Realm& realm) {
  std::string text = ToText(recovery, realm);
  if (recovery.state() == "waiting") {
    absl::StrAppend(&text, "Next, an approver runs: latte-pkg recovery approve ",
                    OneLine(recovery.id()), "\n");
  } else if (recovery.state() == "approved") {
    text += "Next, the requester runs: latte decrypt --reason TEXT --name NAME FILE\n";
  }
  return Report(arguments, ToJson(recovery), text);
}

absl::Status Request(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, self.realm());
  v1::RequestRecoveryRequest request;
  std::optional<std::string> department;
  for (const std::string& typed : arguments.List("NAME")) {
    ABSL_ASSIGN_OR_RETURN(const Recipient person, self.Route(typed));
    if (department.value_or(person.department) != person.department) {
      return absl::InvalidArgumentError(absl::StrCat(
          request.names(0), " and ", person.ToString(),
          " have different key managers, each with its own approvers; make a request for each"));
    }
    department = person.department;
    request.add_names(person.ToString());
  }
  if (!department) return absl::InvalidArgumentError("give the NAME whose keys you need");
  const Epochs& epochs = realm.epochs();
  ABSL_ASSIGN_OR_RETURN(const uint64_t first,
                        WithContext(epochs.Parse(arguments.Text("--from")), "--from"));
  ABSL_ASSIGN_OR_RETURN(const uint64_t last,
                        arguments.Has("--to")
                            ? WithContext(epochs.Parse(arguments.Text("--to")), "--to")
                            : epochs.At(absl::Now()));
  ABSL_ASSIGN_OR_RETURN(
      const uint64_t hours,
      arguments.Number("--hours", 0, 1, std::numeric_limits<uint32_t>::max() / kSecondsInHour));
  request.set_first_epoch(first);
  request.set_last_epoch(last);
  request.set_lifetime_seconds(hours * kSecondsInHour);
  request.set_reason(Printable(absl::StripAsciiWhitespace(arguments.Text("--reason"))));
  request.set_realm_fingerprint(AsText(realm.fingerprint()));
  v1::RecoveryState recovery;
  ABSL_RETURN_IF_ERROR(self.Call(*department, request, recovery));
  return ReportStep(arguments, recovery, realm);
}

// An id starts with its manager, as a user's name does.
template <typename Step>
absl::Status TakeStep(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, self.realm());
  const absl::StatusOr<Recipient> id = ParseRecipient(arguments.Text("ID"));
  if (!id.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(arguments.Text("ID")), " is no request's id, which is like ",
                     "eng/5f0c1b7a92e4d368; `latte-pkg recovery list` shows the open ones"));
  }
  if (!id->department.empty()) ABSL_RETURN_IF_ERROR(FindDepartment(realm, id->department).status());
  Step step;
  step.set_id(id->ToString());
  v1::RecoveryState recovery;
  ABSL_RETURN_IF_ERROR(self.Call(id->department, step, recovery));
  return ReportStep(arguments, recovery, realm);
}

absl::Status List(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, self.realm());
  ABSL_ASSIGN_OR_RETURN(const std::string chosen, self.ChosenManager());
  std::vector<v1::RecoveryState> recoveries;
  absl::Status refusals;
  absl::Status failures;
  bool has_role = false;
  for (const ManagerEntry& manager : realm.managers()) {
    const std::string& department = manager.department;
    if (arguments.Has("--department") ? department != chosen : manager.addresses.empty()) continue;
    v1::ListRecoveriesResponse response;
    const absl::Status status = self.Call(department, v1::ListRecoveriesRequest(), response);
    has_role |= status.ok();
    AddTrouble(absl::IsPermissionDenied(status) ? refusals : failures, department, status);
    for (const v1::RecoveryState& recovery : response.recoveries()) {
      // Else one department could describe another's request, and have it approved on that word.
      if (recovery.id().starts_with(department + "/")) recoveries.push_back(recovery);
    }
  }
  if (!has_role) failures.Update(refusals);
  if (!has_role && !failures.ok()) return failures;
  std::string text = recoveries.empty() ? "No request is open.\n" : "";
  for (const v1::RecoveryState& recovery : recoveries) text += ToText(recovery, realm);
  ABSL_RETURN_IF_ERROR(
      Report(arguments, Json::Object({{"requests", Json::Array(recoveries, ToJson)}}), text));
  return failures;
}

}  // namespace

std::vector<Command> RecoveryCommands() {
  const Option id = {"ID", "As `recovery request` and `recovery list` print it", Option::kRequired};
  return {
      {"recovery request",
       "Ask for approval to recover some users' keys",
       "recovery request eng/alice@example.com --from 2026-01-01 --reason 'case 17'",
       {{"NAME", "department/user, /user or a mail address; all of one manager", Option::kRepeated},
        {"--from", "The first epoch: a number, or a date within it", Option::kRequired},
        {"--to", "The last epoch (default: the current one)"},
        {"--reason", "For the approvers and the audit log", Option::kRequired},
        {"--hours", "How long the request lasts (default: as long as the policy allows)"},
        JsonOption()},
       Request},
      {"recovery list",
       "Show the open requests that you made, or may approve or audit",
       "recovery list",
       {{"--department", "Ask only this department, and not every manager"}, JsonOption()},
       List},
      {"recovery approve",
       "Approve someone else's request",
       "recovery approve eng/5f0c1b7a92e4d368",
       {id, JsonOption()},
       TakeStep<v1::ApproveRecoveryRequest>},
      {"recovery cancel",
       "End a request, as its requester or as an approver",
       "recovery cancel eng/5f0c1b7a92e4d368",
       {id, JsonOption()},
       TakeStep<v1::CancelRecoveryRequest>},
  };
}

}  // namespace latte
