#include "server/commands/files.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/tls/certificate.h"
#include "server/storage_commands/local_store.h"

namespace latte {

Option OutputOption(std::string help, Option::Kind kind) {
  return {"--output", std::move(help), kind, "-o"};
}

absl::StatusOr<Output> Output::Open(const Arguments& arguments, std::string_view label) {
  Output output;
  if (!arguments.Has("--output")) return output;
  const std::string path = arguments.Text("--output");
  ABSL_RETURN_IF_ERROR(CheckReplaceable(path, absl::StrCat("-----BEGIN ", label, "-----")));
  ABSL_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path, {.mode = 0644}));
  output.file_.emplace(std::move(file));
  return output;
}

absl::Status Output::Write(std::string_view pem) {
  if (!file_) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(file_->Write(AsBytes(pem)));
  return file_->Commit();
}

std::string Summarize(const Realm& realm) {
  return absl::StrCat("realm ", realm.name(), ": fingerprint ",
                      FormatFingerprint(realm.fingerprint()), ", serial ", realm.serial(),
                      ", valid until ", FormatUtc(realm.contents().expires_at));
}

absl::StatusOr<std::string> ReadCertificatePem(const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Certificate> certificates, ReadCertificates(file));
  return ToPem(certificates);
}

}  // namespace latte
