#include "server/serve/serve.h"

#include <malloc.h>

#include <algorithm>
#include <list>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/simd_path.h"
#include "core/realm/program.h"
#include "server/config/file_watch.h"
#include "server/manager/realm_changes.h"
#include "server/metrics/endpoint.h"
#include "server/rpc/listener.h"
#include "server/serve/health_note.h"
#include "server/serve/root_link.h"
#include "server/serve/signals.h"

namespace latte {
namespace {

constexpr absl::Duration kTick = absl::Seconds(1);

// Files that are read again when they change, or for as long as reading them fails.
struct Reloaded {
  HealthNote note;
  FileWatch watch;
  std::function<absl::Status()> load;
  bool unreported_change = false;
};

void DescribeRealm(const Realm& realm, ServerState& state) {
  state.realm_name = realm.name();
  state.realm_fingerprint = FormatFingerprint(realm.fingerprint());
  state.parameter_set = realm.public_key().set().name;
  state.realm_serial = realm.serial();
  state.realm_expiry = realm.contents().expires_at;
  for (const ManagerEntry& entry : realm.managers()) {
    if (!entry.is_root()) state.departments.push_back(entry.department);
  }
}

class Server {
 public:
  Server(Manager& manager, TlsCredentials credentials)
      : manager_(manager), credentials_(std::move(credentials)), backend_(manager, trust_) {}

  absl::Status Start() {
    ABSL_RETURN_IF_ERROR(WatchFiles());
    ABSL_RETURN_IF_ERROR(manager_.vault().Unseal().status());
    {
      const std::lock_guard lock(report_mutex_);  // An operator may call at once.
      ABSL_ASSIGN_OR_RETURN(listener_,
                            Listener::Start(backend_, credentials_, [this] { Report(); }));
    }
    Log(Level::kInfo, "listening",
        {{"address", config().listen},
         {"department", config().department},
         {"version", kVersion},
         {"simd", SimdPathName(ActiveSimdPath())}});
    Report();
    if (!config().is_root() && !config().root_is_offline) {
      root_link_.emplace(manager_, credentials_, [this] { Report(); });
    }
    return absl::OkStatus();
  }

  void Tick() {
    for (Reloaded& files : reloaded_) Reload(files);
    listener_->CancelStalledCalls();
    store_note_.Set(manager_.Refresh());
    // Anyone who can reach the metrics port sees this, so it omits the database's own words.
    SetObstacle(store_note_.status().ok() ? "" : "cannot use its store; see the log");
  }

  void Drain() {
    SetObstacle("draining");
    root_link_.reset();
    listener_->Drain();
  }

 private:
  const Config& config() const { return manager_.config(); }

  absl::Status Watch(std::string_view what, std::vector<std::string> files,
                     std::function<absl::Status()> load) {
    if (files.empty() || files.front().empty()) return absl::OkStatus();
    reloaded_.push_back(
        {HealthNote(what, manager_.monitor()), FileWatch(std::move(files)), std::move(load)});
    return reloaded_.back().load();
  }

  absl::Status WatchFiles() {
    const TlsOptions& tls = config().tls;
    ABSL_RETURN_IF_ERROR(Watch("tls", {tls.ca_file, tls.certificate_file, tls.key_file}, [this] {
      const absl::Status status = credentials_.Reload().status();
      trust_.SetAuthorities(credentials_.authorities());
      return status;
    }));
    ABSL_RETURN_IF_ERROR(
        Watch("crl", config().crl_files, [this] { return trust_.LoadCrls(config().crl_files); }));
    ABSL_RETURN_IF_ERROR(
        Watch("policy", {config().policy_file}, [this] { return manager_.ReloadPolicy(); }));
    if (config().realm_file.empty()) return OfferConfiguredRealm(manager_);
    absl::Status offered = Watch("realm_file", {config().realm_file},
                                 [this] { return OfferConfiguredRealm(manager_); });
    if (offered.ok() || !manager_.keyring()->realm) return offered;
    reloaded_.back().note.Set(offered);  // The store's own copy is the last good state.
    return absl::OkStatus();
  }

  void Reload(Reloaded& files) {
    const FileWatch::Change change = files.watch.Poll();
    files.unreported_change |= change == FileWatch::Change::kCertain;
    if (change == FileWatch::Change::kNone && files.note.status().ok()) return;
    files.note.Set(files.load());
    if (!files.note.status().ok() || !std::exchange(files.unreported_change, false)) return;
    Log(Level::kInfo, "reloaded", {{"what", files.note.what()}});
    // These files decide who gets keys. A failure to record is logged and counted.
    manager_.Record({audit::LocalEvent("Reload", std::string(files.note.what()))}).IgnoreError();
  }

  void SetObstacle(std::string_view obstacle) {
    {
      const std::lock_guard lock(report_mutex_);
      obstacle_ = obstacle;
    }
    Report();
  }

  ServerState Describe() const {
    const std::shared_ptr<const Keyring> keyring = manager_.keyring();
    ServerState state;
    state.department = config().department;
    state.sealed = keyring->sealed;
    state.not_ready = obstacle_.empty() ? manager_.CheckReady(*keyring).message() : obstacle_;
    if (keyring->realm) DescribeRealm(*keyring->realm, state);
    state.certificate_expiry = credentials_.certificate().not_after;
    state.ca_expiry =
        std::ranges::min(credentials_.authorities(), {}, &Certificate::not_after).not_after;
    state.crl_expiry = trust_.crl_expiry();
    state.extract_queue_depth = backend_.extract_pool.waiting();
    state.delegate_queue_depth = backend_.delegate_pool.waiting();
    state.last_delegation = keyring->last_delegation;
    return state;
  }

  void Report() {
    const std::lock_guard lock(report_mutex_);
    const ServerState state = Describe();
    manager_.monitor().ReportState(state);
    if (std::exchange(reported_, state.not_ready) == state.not_ready) return;
    listener_->SetReady(state.not_ready.empty());
    Log(Level::kInfo, state.not_ready.empty() ? "ready" : "not ready", {{"why", state.not_ready}});
    if (state.not_ready.empty() && UnlockedSecretBytes() > 0) {
      Log(Level::kWarning, "some key memory could not be locked; raise RLIMIT_MEMLOCK",
          {{"bytes", absl::StrCat(UnlockedSecretBytes())}});
    }
  }

  Manager& manager_;
  const TlsCredentials credentials_;
  Trust trust_;
  Backend backend_;
  std::list<Reloaded> reloaded_;
  HealthNote store_note_{"store", manager_.monitor()};

  std::mutex report_mutex_;
  // A reason not to be ready that the manager does not know of.
  std::string obstacle_;
  std::optional<std::string> reported_;

  std::unique_ptr<Listener> listener_;
  std::optional<RootLink> root_link_;
};

}  // namespace

absl::Status Serve(const Config& config) {
  if (config.listen.empty()) return absl::InvalidArgumentError("the configuration lacks `listen`");
  const Signals signals;
  // By default each of gRPC's many threads would keep a heap of its own at its largest size.
  const int arenas = static_cast<int>(config.limits.extract_threads / 2 + 1);
  mallopt(M_ARENA_MAX, arenas);  // NOLINT(concurrency-mt-unsafe)
  StartLogging();
  ABSL_ASSIGN_OR_RETURN(TlsCredentials credentials, TlsCredentials::Load(config.tls));
  std::unique_ptr<Monitor> monitor = std::make_unique<Monitor>();
  if (!config.metrics_listen.empty()) {
    ABSL_ASSIGN_OR_RETURN(monitor, StartMetricsEndpoint(config.metrics_listen));
  }
  ABSL_ASSIGN_OR_RETURN(const auto manager,
                        Manager::Open(config, store::IfAbsent::kCreate, *monitor));
  Server server(*manager, std::move(credentials));
  ABSL_RETURN_IF_ERROR(server.Start());
  while (!signals.WaitForStop(kTick)) server.Tick();
  server.Drain();
  Log(Level::kInfo, "stopped");
  return absl::OkStatus();
}

}  // namespace latte
