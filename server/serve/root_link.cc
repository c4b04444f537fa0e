#include "server/serve/root_link.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "absl/status/status_macros.h"
#include "proto/key_service.pb.h"
#include "server/manager/enrolment.h"
#include "server/manager/realm_changes.h"
#include "server/serve/health_note.h"

namespace latte {
namespace {

using std::chrono::milliseconds;

// Each refused request is a record in the root's audit log, so retries slow down.
constexpr milliseconds kFirstRetry{100};
constexpr milliseconds kLongestRetry{15'000};
constexpr milliseconds kWatchInterval{250};

}  // namespace

RootLink::RootLink(Manager& department, TlsCredentials credentials, std::function<void()> synced)
    : department_(department),
      credentials_(std::move(credentials)),
      synced_(std::move(synced)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

bool RootLink::NeedsBasis() const {
  const std::shared_ptr<const Keyring> keyring = department_.keyring();
  return !keyring->sealed && !department_.CheckReady(*keyring).ok();
}

void RootLink::Run(const std::stop_token& stop) {
  const milliseconds refresh = department_.config().root_refresh;
  HealthNote note("root", department_.monitor());
  milliseconds retry = kFirstRetry;
  std::mutex mutex;
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex);
  while (true) {
    const absl::Status synced = Sync(stop);
    if (stop.stop_requested()) return;
    note.Set(synced);
    synced_();
    const bool needed = NeedsBasis();
    const auto next = std::chrono::steady_clock::now() + (needed ? retry : refresh);
    retry = needed ? std::min({2 * retry, refresh, kLongestRetry}) : kFirstRetry;
    // Unsealing or a new realm file ends the wait early.
    while (std::chrono::steady_clock::now() < next && NeedsBasis() == needed) {
      sleeper.wait_for(lock, stop, std::min(retry, kWatchInterval), [] { return false; });
      if (stop.stop_requested()) return;
    }
  }
}

absl::Status RootLink::Sync(const std::stop_token& stop) {
  const std::optional<Realm> realm = department_.keyring()->realm;
  if (!realm) return absl::OkStatus();
  if (const ManagerEntry& root = *realm->FindManager(""); root != root_) {
    root_ = root;
    replicas_.clear();
    for (const std::string& address : root.addresses) {
      replicas_.emplace_back(credentials_, address, root.san);
    }
  }
  absl::Status status;
  for (const Remote& replica : replicas_) {
    status = SyncWith(replica, stop);
    if (!IsWorthAnotherReplica(status)) break;
  }
  // An open connection would go on presenting a certificate that has since been replaced.
  if (!status.ok()) root_.reset();
  return status;
}

absl::Status RootLink::SyncWith(const Remote& root, const std::stop_token& stop) {
  v1::GetRealmResponse served;
  ABSL_RETURN_IF_ERROR(root.Call(v1::GetRealmRequest(), served, stop));
  if (served.realm_file() != department_.keyring()->realm->pem()) {
    ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Parse(served.realm_file()));
    ABSL_RETURN_IF_ERROR(OfferRealm(department_, realm, root.address()));
  }
  if (!NeedsBasis()) return absl::OkStatus();

  const absl::StatusOr<DelegationRequest> pending = PendingRequest(department_);
  if (absl::IsAlreadyExists(pending.status())) return department_.Refresh();  // A replica got it.
  ABSL_RETURN_IF_ERROR(pending.status());
  v1::DelegateRequest request;
  request.set_request_file(pending->ToPem());
  v1::DelegateResponse response;
  ABSL_RETURN_IF_ERROR(root.Call(request, response, stop));
  return AcceptDelegation(department_, response.response_file()).status();
}

}  // namespace latte
