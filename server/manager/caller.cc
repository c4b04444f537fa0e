#include "server/manager/caller.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/random.h"
#include "server/metrics/outcome.h"
#include "server/store/state.h"

namespace latte {
namespace {

// Each mail SAN costs a query on each call.
constexpr size_t kMaxSans = 32;

std::vector<std::string> UsableSans(const Certificate& certificate) {
  std::vector<std::string> sans;
  for (const std::string& san : certificate.mail_sans) {
    if (auto usable = UsableMailSan(san)) sans.push_back(*std::move(usable));
  }
  for (const std::string& san : certificate.uri_sans) {
    if (auto usable = UsableUriSan(san)) sans.push_back(*std::move(usable));
  }
  return sans;
}

bool IsDepartment(const Keyring& keyring, const Certificate& certificate) {
  return keyring.realm &&
         std::ranges::any_of(keyring.realm->managers(), [&](const ManagerEntry& entry) {
           return !entry.is_root() && !entry.san.empty() && certificate.HasSan(entry.san);
         });
}

}  // namespace

absl::Status CheckNotRevoked(Manager& manager, const std::string& address, absl::Time issued) {
  const std::string name = Recipient{manager.department(), address}.ToString();
  ABSL_ASSIGN_OR_RETURN(const auto revocation,
                        FromStore(store::FindRevocation(manager.store(), name)));
  if (!revocation) return absl::OkStatus();
  if (!revocation->open_from_epoch) return absl::PermissionDeniedError(name + " is revoked");
  const bool is_successors = revocation->refuses_earlier_certificates;
  if (!is_successors && !revocation->handover) return absl::OkStatus();
  const absl::Time revoked_at = absl::FromUnixSeconds(
      is_successors ? revocation->revoked_at : revocation->handover->revoked_at);
  // Both are in whole seconds, so a tie may be a certificate from just before.
  if (issued > revoked_at) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(name, " was revoked at ", FormatUtc(revoked_at),
                                                  ", and needs a certificate dated after that"));
}

absl::StatusOr<Caller> Admit(Manager& manager, const Peer& peer) {
  ABSL_RETURN_IF_ERROR(peer.checked.status);
  const Certificate& certificate = peer.certificate();
  ABSL_ASSIGN_OR_RETURN(const bool barred,
                        FromStore(store::IsBarred(manager.store(), AsText(certificate.key_hash))));
  if (barred) return absl::UnauthenticatedError("the certificate is barred");

  std::vector<std::string> sans = UsableSans(certificate);
  if (sans.size() > kMaxSans) {
    return absl::UnauthenticatedError(
        absl::StrCat("the certificate has more than ", kMaxSans, " mail and URI SANs"));
  }
  Caller caller = {.sans = {}, .is_department = IsDepartment(*manager.keyring(), certificate)};
  absl::Status refusal = absl::UnauthenticatedError(
      "the certificate has no usable mail or URI SAN, and its common name does not count");
  for (std::string& san : sans) {
    absl::Status standing =
        IsUri(san) ? absl::OkStatus() : CheckNotRevoked(manager, san, certificate.not_before);
    if (absl::IsUnavailable(standing)) return standing;
    if (standing.ok()) {
      caller.sans.push_back(std::move(san));
    } else {
      refusal = standing;
    }
  }
  if (caller.sans.empty() && !caller.is_department) return refusal;
  return caller;
}

std::string NewRequestId() {
  static const std::string process = [] {
    std::array<uint8_t, 8> random;
    SystemRandom(random);
    return absl::BytesToHexString(AsText(random));
  }();
  static std::atomic<uint64_t> count = 0;
  return absl::StrCat(process, "-", ++count);
}

audit::Event BeginEvent(std::string_view rpc, std::string request_id, const Peer& peer) {
  const Certificate& certificate = peer.certificate();
  const std::vector<std::string> sans = UsableSans(certificate);
  return {.rpc = std::string(rpc),
          .caller = absl::StrJoin(sans.empty() ? certificate.dns_sans : sans, ","),
          .certificate_serial = certificate.serial,
          .peer = peer.address,
          .request_id = std::move(request_id)};
}

void Conclude(audit::Event& event, const absl::Status& status) {
  event.outcome = OutcomeOf(status);
  if (!status.ok()) event.detail = status.message();
}

}  // namespace latte
