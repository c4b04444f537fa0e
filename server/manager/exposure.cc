#include "server/manager/exposure.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "server/manager/realm_changes.h"
#include "server/store/state.h"

namespace latte::admin {
namespace {

// Realm files come in order of serial.
void NoteExposure(const RealmContents& file, const ManagerEntry& entry,
                  v1::GetExposureResponse& report) {
  auto& generations = *report.mutable_generations();
  if (generations.empty() || generations.rbegin()->generation() != entry.generation) {
    const int64_t published_at = absl::ToUnixSeconds(file.issued_at);
    if (!generations.empty()) generations.rbegin()->set_superseded_at(published_at);
    generations.Add()->set_generation(entry.generation);
    generations.rbegin()->set_published_at(published_at);
  }
  auto& last = *generations.rbegin();
  last.set_usable_until(std::max(last.usable_until(), absl::ToUnixSeconds(file.expires_at)));
  for (const std::string& domain : entry.mail_domains) {
    if (std::ranges::count(last.mail_domains(), domain) == 0) last.add_mail_domains(domain);
  }
}

}  // namespace

absl::Status GetExposure(Manager& root, const v1::GetExposureRequest& request,
                         v1::GetExposureResponse& response, audit::Event& event) {
  ABSL_ASSIGN_OR_RETURN(const ManagerEntry current,
                        StoredDepartment(root, root.store(), request.department()));
  event.identity = current.department;
  return store::ForEachRealm(root.store(), [&](const store::StoredRealm& stored) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Parse(stored.file));
    if (const ManagerEntry* entry = realm.FindManager(current.department)) {
      NoteExposure(realm.contents(), *entry, response);
    }
    return absl::OkStatus();
  });
}

}  // namespace latte::admin
