#include "server/pki/trust.h"

#include <openssl/err.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/realm/files.h"
#include "core/realm/pem.h"
#include "core/realm/text.h"
#include "core/realm/tls/x509.h"

namespace latte {
namespace {

constexpr size_t kMaxCrlFileBytes = 16 << 20;
constexpr size_t kMaxVerdicts = 4096;

using Crls = std::vector<bssl::UniquePtr<X509_CRL>>;

absl::Status AddCrl(ByteView der, Crls& crls) {
  const uint8_t* cursor = der.data();
  bssl::UniquePtr<X509_CRL> crl(d2i_X509_CRL(nullptr, &cursor, der.size()));
  ERR_clear_error();
  if (!crl) return absl::InvalidArgumentError("not a CRL in PEM or DER, or a damaged one");
  crls.push_back(std::move(crl));
  return absl::OkStatus();
}

absl::Status AddCrlFile(std::string_view contents, Crls& crls) {
  const bool is_der = contents.starts_with('\x30') && !absl::StrContains(contents, "-----BEGIN");
  if (is_der) return AddCrl(AsBytes(contents), crls);
  const size_t before = crls.size();
  ABSL_ASSIGN_OR_RETURN(const std::vector<PemBlock> blocks, DecodePemBlocks(contents));
  for (const PemBlock& block : blocks) {
    if (block.label == "X509 CRL") ABSL_RETURN_IF_ERROR(AddCrl(block.data, crls));
  }
  if (crls.size() == before) return absl::InvalidArgumentError("there is no X509 CRL block");
  return absl::OkStatus();
}

absl::Time ExpiryOf(const X509_CRL& crl) {
  const ASN1_TIME* next_update = X509_CRL_get0_nextUpdate(&crl);
  return next_update == nullptr ? absl::InfiniteFuture() : FromAsn1Time(next_update);
}

absl::Status Refusal(const X509_STORE_CTX& context) {
  const int error = X509_STORE_CTX_get_error(&context);
  const std::string_view cause = error == X509_V_ERR_UNABLE_TO_GET_CRL
                                     ? "no configured CRL covers its issuer"
                                     : X509_verify_cert_error_string(error);
  const bool is_leaf = X509_STORE_CTX_get_error_depth(&context) == 0;
  return absl::UnauthenticatedError(
      absl::StrCat(is_leaf ? "the certificate" : "the certificate's CA", " is refused: ", cause));
}

// The authorities and CRLs at one time. Immutable.
struct Anchors {
  bssl::UniquePtr<X509_STORE> store{X509_STORE_new()};
  bool checks_crls = false;
  // When a CRL comes into force or expires.
  std::vector<absl::Time> crl_changes;

  // How long the chain is certain to stay good.
  absl::StatusOr<absl::Time> Verify(const Certificate& leaf, std::string_view intermediates,
                                    absl::Time now) const {
    const bssl::UniquePtr<STACK_OF(X509)> others(sk_X509_new_null());
    if (const auto sent = ParseCertificates(intermediates); sent.ok()) {
      for (const Certificate& other : *sent) bssl::PushToStack(others.get(), ToX509(other));
    }
    const bssl::UniquePtr<X509> x509 = ToX509(leaf);
    const bssl::UniquePtr<X509_STORE_CTX> context(X509_STORE_CTX_new());
    if (!X509_STORE_CTX_init(context.get(), store.get(), x509.get(), others.get())) {
      return absl::UnauthenticatedError("the certificate could not be checked");
    }
    X509_STORE_CTX_set_time_posix(context.get(), 0, absl::ToUnixSeconds(now));
    if (checks_crls) {
      X509_STORE_CTX_set_flags(context.get(), X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
    }
    const bool good = X509_verify_cert(context.get()) == 1;
    ERR_clear_error();
    if (!good) return Refusal(*context);

    absl::Time until = absl::InfiniteFuture();
    for (const X509* link : X509_STORE_CTX_get0_chain(context.get())) {
      until = std::min(until, FromAsn1Time(X509_get0_notAfter(link)));
    }
    for (const absl::Time change : crl_changes) {
      if (change + absl::Seconds(1) > now) until = std::min(until, change);
    }
    return until;
  }
};

struct Verdict {
  std::shared_ptr<const Certificate> certificate;
  // Kept because a resumed TLS session presents none.
  std::string intermediates;
  uint64_t anchors_version = 0;
  absl::Time good_until = absl::InfinitePast();
};

}  // namespace

struct Trust::State {
  void Rebuild() {
    auto next = std::make_shared<Anchors>();
    for (const Certificate& authority : authorities) {
      X509_STORE_add_cert(next->store.get(), ToX509(authority).get());
    }
    for (const auto& crl : crls) {
      X509_STORE_add_crl(next->store.get(), crl.get());
      next->crl_changes.push_back(FromAsn1Time(X509_CRL_get0_lastUpdate(crl.get())));
      next->crl_changes.push_back(ExpiryOf(*crl));
    }
    next->checks_crls = !crls.empty();
    anchors = std::move(next);
    ++anchors_version;
  }

  std::mutex mutex;
  std::vector<Certificate> authorities;
  Crls crls;
  std::shared_ptr<const Anchors> anchors = std::make_shared<Anchors>();
  uint64_t anchors_version = 1;
  // By the leaf's PEM.
  std::map<std::string, Verdict, std::less<>> verdicts;
};

Trust::Trust() : state_(std::make_unique<State>()) {}
Trust::~Trust() = default;

void Trust::SetAuthorities(const std::vector<Certificate>& authorities) {
  const std::lock_guard lock(state_->mutex);
  state_->authorities = authorities;
  state_->Rebuild();
}

absl::Status Trust::LoadCrls(const std::vector<std::string>& files) {
  Crls crls;
  for (const std::string& file : files) {
    ABSL_ASSIGN_OR_RETURN(const std::string contents, ReadFile(file, kMaxCrlFileBytes));
    ABSL_RETURN_IF_ERROR(WithContext(AddCrlFile(contents, crls), file));
  }
  const std::lock_guard lock(state_->mutex);
  state_->crls = std::move(crls);
  state_->Rebuild();
  return absl::OkStatus();
}

std::optional<absl::Time> Trust::crl_expiry() const {
  const std::lock_guard lock(state_->mutex);
  std::optional<absl::Time> first;
  for (const auto& crl : state_->crls) {
    first = std::min(first.value_or(absl::InfiniteFuture()), ExpiryOf(*crl));
  }
  return first;
}

CheckedCertificate Trust::Check(std::string_view leaf_pem,
                                absl::FunctionRef<std::string()> intermediates, absl::Time now) {
  std::unique_lock lock(state_->mutex);
  Verdict verdict;
  if (const auto known = state_->verdicts.find(leaf_pem); known != state_->verdicts.end()) {
    if (known->second.anchors_version == state_->anchors_version &&
        now < known->second.good_until) {
      return {known->second.certificate, absl::OkStatus()};
    }
    verdict = known->second;
  }
  const std::shared_ptr<const Anchors> anchors = state_->anchors;
  verdict.anchors_version = state_->anchors_version;
  lock.unlock();

  absl::StatusOr<std::vector<Certificate>> parsed = ParseCertificates(leaf_pem);
  if (!parsed.ok()) {
    return {std::make_shared<Certificate>(),
            absl::UnauthenticatedError("the call has no readable client certificate")};
  }
  verdict.certificate = std::make_shared<Certificate>(std::move(parsed->front()));
  if (std::string sent = intermediates(); !sent.empty()) verdict.intermediates = std::move(sent);
  const auto good_until = anchors->Verify(*verdict.certificate, verdict.intermediates, now);
  if (!good_until.ok()) return {verdict.certificate, good_until.status()};
  verdict.good_until = *good_until;

  lock.lock();
  if (state_->verdicts.size() >= kMaxVerdicts) state_->verdicts.clear();
  state_->verdicts.insert_or_assign(std::string(leaf_pem), verdict);
  return {verdict.certificate, absl::OkStatus()};
}

}  // namespace latte
