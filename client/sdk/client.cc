#include "latte/client.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/age/file.h"
#include "client/sdk/bootstrap.h"
#include "client/sdk/extract.h"
#include "client/sdk/survey.h"
#include "client/sdk/unwrap.h"
#include "core/realm/api_limits.h"

namespace latte {
namespace {

absl::StatusOr<std::vector<KeyInfo>> ToInfo(const absl::StatusOr<std::vector<KeyId>>& ids) {
  ABSL_RETURN_IF_ERROR(ids.status());
  std::vector<KeyInfo> keys;
  for (const KeyId& id : *ids) keys.push_back(id.ToInfo());
  return keys;
}

}  // namespace

static_assert(Client::kMaxBatch == kMaxBatchRequests);

absl::StatusOr<Client> Client::Open(ClientOptions options) {
  ABSL_ASSIGN_OR_RETURN(std::shared_ptr<Profile> profile, Profile::Open(std::move(options)));
  return Client(std::move(profile));
}

absl::StatusOr<Client> Client::Bootstrap(const BootstrapOptions& bootstrap, ClientOptions options) {
  ABSL_RETURN_IF_ERROR(BootstrapProfile(bootstrap, options));
  return Open(std::move(options));
}

absl::Status Client::Decrypt(Source& encrypted, Sink& plaintext,
                             const DecryptOptions& options) const {
  ABSL_ASSIGN_OR_RETURN(const auto file, age::FileReader::Open(encrypted));
  ABSL_ASSIGN_OR_RETURN(const age::FileKey key, FindFileKey(*profile_, file->stanzas(), options));
  return file->Decrypt(key, plaintext);
}

absl::StatusOr<std::string> Client::Decrypt(std::string_view encrypted,
                                            const DecryptOptions& options) const {
  std::string plaintext;
  // Growing would leave copies of the plaintext behind.
  plaintext.reserve(encrypted.size());
  StringSource source(encrypted);
  StringSink sink(plaintext);
  absl::Status status = Decrypt(source, sink, options);
  if (status.ok()) return plaintext;
  Wipe(plaintext.data(), plaintext.size());
  return status;
}

absl::StatusOr<UserKey> Client::Extract(const KeyRequest& request) const {
  return ExtractKey(*profile_, request);
}

absl::StatusOr<std::vector<absl::StatusOr<UserKey>>> Client::ExtractBatch(
    const std::vector<KeyRequest>& requests) const {
  if (requests.size() > kMaxBatch) {
    return absl::InvalidArgumentError(
        absl::StrCat("a batch has at most ", kMaxBatch, " keys; split it up"));
  }
  return ExtractKeys(*profile_, requests);
}

absl::StatusOr<std::vector<KeyInfo>> Client::ListKeys() const {
  return ToInfo(profile_->keys.List());
}

absl::StatusOr<std::vector<KeyInfo>> Client::PruneKeys(
    const std::function<bool(const KeyInfo&)>& remove) const {
  return ToInfo(profile_->keys.Prune([&](const KeyId& id) { return remove(id.ToInfo()); }));
}

absl::StatusOr<std::vector<CallerInfo>> Client::WhoAmI() const {
  const Realm realm = profile_->realm();
  ABSL_ASSIGN_OR_RETURN(const Managers managers, OwnManagers(*profile_, realm));
  Callers callers = AskWhoAmI(*profile_, managers, profile_->NewDeadline());
  if (callers.answers.empty()) return callers.failure;
  if (!callers.failure.ok()) profile_->Warn(callers.failure.message());
  return std::move(callers.answers);
}

Sender Client::sender() const { return Sender(profile_->realm()); }

absl::StatusOr<RealmInfo> Client::RefreshRealm() const {
  ABSL_RETURN_IF_ERROR(latte::RefreshRealm(*profile_, profile_->NewDeadline()));
  return realm();
}

absl::StatusOr<RealmInfo> Client::InstallRealm(std::string_view pem) const {
  ABSL_ASSIGN_OR_RETURN(const Realm offered, Realm::Parse(pem));
  ABSL_RETURN_IF_ERROR(profile_->realms.Install(offered));
  return realm();
}

}  // namespace latte
