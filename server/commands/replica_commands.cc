// Commands about each replica's own state, so they call every one.
#include <unistd.h>

#include <iostream>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/realm/text.h"
#include "proto/admin_service.pb.h"
#include "server/commands/commands.h"
#include "server/commands/operator.h"
#include "server/custody/console.h"

namespace latte {
namespace {

absl::StatusOr<std::vector<Remote>> ChosenReplicas(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Operator self, Operator::From(arguments));
  ABSL_ASSIGN_OR_RETURN(const std::string department, self.ChosenManager());
  return self.Replicas(department);
}

// Prints what `ask` says of each replica. One that fails does not keep the rest from being asked.
absl::Status AskEach(const std::vector<Remote>& replicas,
                     absl::FunctionRef<absl::StatusOr<std::string>(const Remote&)> ask) {
  absl::Status result;
  for (const Remote& replica : replicas) {
    const absl::StatusOr<std::string> answer = ask(replica);
    if (answer.ok()) {
      std::cout << replica.address() << ": " << Printable(*answer) << "\n" << std::flush;
    } else if (result.ok()) {
      result = answer.status();
    } else {
      ReportAndExitStatus("latte-pkg", answer.status());
    }
  }
  return result;
}

absl::Status ShowStatus(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const auto replicas, ChosenReplicas(arguments));
  bool all_ready = true;
  ABSL_RETURN_IF_ERROR(AskEach(replicas, [&](const Remote& replica) -> absl::StatusOr<std::string> {
    v1::GetStatusResponse status;
    ABSL_RETURN_IF_ERROR(replica.Call(v1::GetStatusRequest(), status));
    all_ready &= status.not_ready().empty();
    std::string text = status.not_ready().empty() ? "ready" : status.not_ready();
    if (status.realm_file().empty()) return text;
    ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Parse(status.realm_file()));
    absl::StrAppend(&text, "\n  ", Summarize(realm));
    if (!status.manager().empty() && !status.generations().empty()) {
      absl::StrAppend(&text, "\n  generations: ", absl::StrJoin(status.generations(), ", "));
    }
    return text;
  }));
  return all_ready ? absl::OkStatus() : absl::UnavailableError("not every replica is ready");
}

absl::Status Seal(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const auto replicas, ChosenReplicas(arguments));
  return AskEach(replicas, [](const Remote& replica) -> absl::StatusOr<std::string> {
    v1::SealResponse response;
    ABSL_RETURN_IF_ERROR(replica.Call(v1::SealRequest(), response));
    return "sealed";
  });
}

// Offers `share`, which may be empty, and leaves in `replicas` those that are still sealed.
absl::Status OfferShare(ByteView share, std::vector<Remote>& replicas) {
  v1::UnsealRequest request;
  request.set_share(AsText(share));
  std::vector<Remote> still_sealed;
  absl::Status status =
      AskEach(replicas, [&](const Remote& replica) -> absl::StatusOr<std::string> {
        v1::UnsealResponse progress;
        const absl::Status called = replica.Call(request, progress);
        if (progress.sealed() || absl::IsInvalidArgument(called)) still_sealed.push_back(replica);
        ABSL_RETURN_IF_ERROR(called);
        if (!progress.sealed()) return "unsealed";
        return absl::StrCat("sealed, with ", progress.shares_entered(), " of ",
                            progress.threshold(), " shares");
      });
  Wipe(request.mutable_share()->data(), share.size());
  replicas = std::move(still_sealed);
  return status;
}

absl::Status Unseal(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Remote> replicas, ChosenReplicas(arguments));
  absl::Status result = OfferShare({}, replicas);
  if (absl::IsInvalidArgument(result)) return result;
  while (!replicas.empty()) {
    ABSL_ASSIGN_OR_RETURN(const auto share, custody::ReadShare("Share (Ctrl-D to stop): "));
    if (!share) return absl::UnavailableError("still sealed; the shares entered so far count");
    const absl::Status offered = OfferShare(*share, replicas);
    if (!absl::IsInvalidArgument(offered)) {
      result.Update(offered);
    } else if (isatty(STDIN_FILENO) != 0) {
      ReportAndExitStatus("latte-pkg", offered);  // A person may try again.
    } else {
      return offered;
    }
  }
  return result;
}

}  // namespace

std::vector<Command> ReplicaCommands() {
  const std::vector<Option> options = WithRemoteOptions({DepartmentOption()});
  return {
      {"status", "Say whether each replica of a manager is ready", "status --department eng",
       options, ShowStatus},
      {"seal", "Make each replica of a manager drop its keys", "seal --department eng", options,
       Seal},
      {"unseal", "Unseal each replica of a manager, reading any shares from standard input",
       "unseal --department eng", options, Unseal},
  };
}

}  // namespace latte
