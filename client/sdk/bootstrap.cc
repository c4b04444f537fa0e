#include "client/sdk/bootstrap.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/sdk/profile.h"
#include "core/realm/address.h"
#include "core/realm/atomic_file.h"
#include "core/realm/text.h"

namespace latte {
namespace {

absl::Status CheckNotInAnotherRealm(Profile& profile, const Digest& fingerprint) {
  const absl::StatusOr<Realm> held = profile.realms.Current();
  if (absl::IsNotFound(held.status())) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(held.status());
  if (held->fingerprint() == fingerprint) return absl::OkStatus();
  return absl::AlreadyExistsError(
      absl::StrCat("the profile ", Printable(profile.paths.directory), " is pinned to realm ",
                   held->name(), "; set LATTE_HOME to a new folder for another realm"));
}

absl::StatusOr<Realm> Download(Profile& profile, const BootstrapOptions& bootstrap,
                               const Digest& fingerprint) {
  if (!IsHostAndPort(bootstrap.server)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the server's address ", Quoted(bootstrap.server), " is not HOST:PORT"));
  }
  const auto either = [](const std::string& given, const std::string& in_profile) {
    return given.empty() ? in_profile : given;
  };
  Connections connections({either(bootstrap.ca_file, profile.paths.ca()),
                           either(bootstrap.certificate_file, profile.paths.certificate()),
                           either(bootstrap.key_file, profile.paths.private_key())},
                          [&](std::string_view message) { profile.Warn(message); });
  ABSL_RETURN_IF_ERROR(connections.certificate().status());
  // With no SAN to expect yet, any server of the CA will do: the fingerprint judges its answer.
  const absl::StatusOr<std::string> pem =
      connections.GetRealm({bootstrap.server, "", profile.NewDeadline()});
  if (!pem.ok()) {
    return WithContext(pem.status(),
                       absl::StrCat("cannot get the realm file from ", bootstrap.server,
                                    " (check the address, your certificate and the CA)"));
  }
  ABSL_ASSIGN_OR_RETURN(Realm realm, WithContext(Realm::Parse(*pem), bootstrap.server));
  if (realm.fingerprint() == fingerprint) return realm;
  // The message withholds the server's fingerprint, which would only be pasted in unchecked.
  return absl::InvalidArgumentError(
      absl::StrCat(bootstrap.server, " serves realm ", realm.name(),
                   ", which does not have this fingerprint; check both with the realm's operator"));
}

absl::Status Copy(const std::string& from, const std::string& to, int mode) {
  if (from.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const SecretBytes contents, ReadSecretFile(from, kMaxCertificateFileBytes));
  return WriteFileAtomically(to, contents, {.mode = mode});
}

// A private key may be the only copy.
absl::Status CheckKeepsKey(const std::string& from, const std::string& to) {
  if (from.empty() || !FileExists(to)) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const SecretBytes given, ReadSecretFile(from, kMaxCertificateFileBytes));
  ABSL_ASSIGN_OR_RETURN(const SecretBytes held, ReadSecretFile(to, kMaxCertificateFileBytes));
  if (given == held) return absl::OkStatus();
  return absl::AlreadyExistsError(
      absl::StrCat(Printable(to), " holds another private key; move it away first"));
}

}  // namespace

absl::Status BootstrapProfile(const BootstrapOptions& bootstrap, const ClientOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Digest fingerprint, ParseFingerprint(bootstrap.fingerprint));
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<Profile> profile, Profile::Create(options));
  const ProfilePaths& paths = profile->paths;
  ABSL_RETURN_IF_ERROR(CheckNotInAnotherRealm(*profile, fingerprint));
  ABSL_RETURN_IF_ERROR(CheckKeepsKey(bootstrap.key_file, paths.private_key()));
  ABSL_ASSIGN_OR_RETURN(const Realm realm, Download(*profile, bootstrap, fingerprint));
  ABSL_RETURN_IF_ERROR(profile->realms.Install(realm));
  ABSL_RETURN_IF_ERROR(Copy(bootstrap.ca_file, paths.ca(), 0644));
  // One file may hold both the certificate and its key.
  ABSL_RETURN_IF_ERROR(Copy(bootstrap.certificate_file, paths.certificate(), 0600));
  return Copy(bootstrap.key_file, paths.private_key(), 0600);
}

}  // namespace latte
