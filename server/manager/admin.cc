#include "server/manager/admin.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/strip.h"
#include "core/realm/text.h"
#include "server/manager/exposure.h"
#include "server/manager/grants.h"
#include "server/manager/realm_changes.h"
#include "server/manager/revocation.h"

namespace latte {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;

absl::Status GetStatus(Manager& manager, const v1::GetStatusRequest& /*request*/,
                       v1::GetStatusResponse& response, audit::Event& /*event*/) {
  ABSL_RETURN_IF_ERROR(manager.Refresh());
  const std::shared_ptr<const Keyring> keyring = manager.keyring();
  response.set_manager(manager.department());
  response.set_sealed(keyring->sealed);
  response.set_not_ready(manager.CheckReady(*keyring).message());
  if (keyring->realm) response.set_realm_file(keyring->realm->pem());
  ABSL_ASSIGN_OR_RETURN(const auto generations, custody::StoredGenerations(manager.store()));
  response.mutable_generations()->Assign(generations.begin(), generations.end());
  return absl::OkStatus();
}

absl::Status Unseal(Manager& manager, const v1::UnsealRequest& request,
                    v1::UnsealResponse& response, audit::Event& event) {
  ABSL_ASSIGN_OR_RETURN(const auto progress, manager.vault().Unseal(request.share()));
  response.set_sealed(progress.sealed);
  response.set_shares_entered(progress.shares_entered);
  response.set_threshold(progress.threshold);
  event.detail = progress.sealed ? "still sealed" : "unsealed";
  return absl::OkStatus();
}

absl::Status Seal(Manager& manager, const v1::SealRequest& /*request*/,
                  v1::SealResponse& /*response*/, audit::Event& /*event*/) {
  manager.vault().Seal();
  return absl::OkStatus();
}

enum class Effect {
  // Only refusals are recorded: programs poll it.
  kGlance,
  // Recorded afterwards. It leaves the store alone, and sealing must not wait for the audit log.
  kInMemory,
  // Also recorded beforehand, so that not even a crash leaves a change without a record.
  kChange,
  // A change that uses the root's keys.
  kSignedChange,
};

struct Method {
  Effect effect;
  std::function<absl::Status(Manager&, const Message&, Message&, audit::Event&)> run;
};

template <typename Request, typename Response>
std::pair<const Descriptor*, Method> Bind(absl::Status (*run)(Manager&, const Request&, Response&,
                                                              audit::Event&),
                                          Effect effect) {
  const auto untyped = [run](Manager& manager, const Message& request, Message& response,
                             audit::Event& event) {
    return run(manager, google::protobuf::DownCastMessage<Request>(request),
               google::protobuf::DownCastMessage<Response>(response), event);
  };
  return {Request::descriptor(), {effect, untyped}};
}

const Method& MethodOf(const Message& request) {
  static const std::map<const Descriptor*, Method> methods = {
      Bind(GetStatus, Effect::kGlance),
      Bind(Unseal, Effect::kInMemory),
      Bind(Seal, Effect::kInMemory),
      Bind(admin::GetExposure, Effect::kInMemory),
      Bind(admin::Revoke, Effect::kChange),
      Bind(admin::Reinstate, Effect::kChange),
      Bind(admin::BarCertificate, Effect::kChange),
      Bind(admin::InstallRealm, Effect::kChange),
      Bind(admin::GrantDelegation, Effect::kChange),
      Bind(admin::KeyGen, Effect::kSignedChange),
      Bind(admin::SetManager, Effect::kSignedChange),
      Bind(admin::RenewRealm, Effect::kSignedChange),
      Bind(admin::RaiseGeneration, Effect::kSignedChange),
  };
  return methods.at(request.GetDescriptor());
}

// The name or department that a request is about, as it was sent.
std::string SubjectOf(const Message& request) {
  for (const std::string_view name : {"name", "department", "manager"}) {
    if (const auto* field = request.GetDescriptor()->FindFieldByName(name)) {
      return request.GetReflection()->GetString(request, field);
    }
  }
  return "";
}

absl::StatusOr<std::string> OperatorSan(Manager& manager, const Peer& peer) {
  ABSL_ASSIGN_OR_RETURN(const Caller caller, Admit(manager, peer));
  const std::shared_ptr<const Policy> policy = manager.policy();
  for (const std::string& san : caller.sans) {
    if (policy->IsOperator(san)) return san;
  }
  return absl::PermissionDeniedError(
      "this manager's policy does not list the caller as an operator");
}

}  // namespace

std::string MethodName(const Message& request) {
  return std::string(absl::StripSuffix(request.GetDescriptor()->name(), "Request"));
}

bool NeedsUnsealing(const Message& request) {
  return MethodOf(request).effect == Effect::kSignedChange;
}

absl::Status RunAdmin(Manager& manager, const Message& request, Message& response,
                      audit::Event event) {
  const Method& method = MethodOf(request);
  event.identity = SubjectOf(request);
  if (method.effect == Effect::kChange || method.effect == Effect::kSignedChange) {
    event.outcome = kBegun;
    ABSL_RETURN_IF_ERROR(manager.Record({event}));
  }
  absl::Status status = method.run(manager, request, response, event);
  if (method.effect == Effect::kGlance) return status;
  Conclude(event, status);
  status.Update(WithContext(manager.Record({std::move(event)}), "done, but not recorded"));
  return status;
}

absl::Status RunAdminForPeer(Manager& manager, const Peer& peer, const std::string& request_id,
                             const Message& request, Message& response) {
  audit::Event event = BeginEvent(MethodName(request), request_id, peer);
  const absl::StatusOr<std::string> san = OperatorSan(manager, peer);
  if (san.ok()) {
    event.caller = *san;
    return RunAdmin(manager, request, response, std::move(event));
  }
  event.identity = SubjectOf(request);
  Conclude(event, san.status());
  ABSL_RETURN_IF_ERROR(manager.Record({std::move(event)}));
  return san.status();
}

}  // namespace latte
