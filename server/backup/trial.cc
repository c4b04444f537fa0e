#include "server/backup/trial.h"

#include "absl/status/status_macros.h"
#include "core/base/random.h"
#include "core/schemes/latte/encryption.h"
#include "core/schemes/latte/issuer.h"

namespace latte::backup {

absl::Status IssueTrialKey(const Realm& realm, std::string_view manager, uint64_t generation,
                           ByteView basis) {
  // No canonical name has a space.
  const Recipient nobody{std::string(manager), "backup trial"};
  constexpr uint64_t kEpoch = 1;
  const PublicKey& public_key = realm.public_key();
  const Identity user = realm.UserIdentity(nobody, generation, kEpoch);

  ABSL_ASSIGN_OR_RETURN(
      const Issuer issuer,
      Issuer::Create(public_key, realm.ManagerIdentity(manager, generation), basis));
  ABSL_ASSIGN_OR_RETURN(const SecretBytes key, issuer.Extract(nobody.user, kEpoch));
  ABSL_ASSIGN_OR_RETURN(const Encryptor encryptor, Encryptor::Create(public_key, user));
  ABSL_ASSIGN_OR_RETURN(const Decryptor decryptor, Decryptor::Create(public_key, user, key));
  Message message;
  SystemRandom(message);
  ABSL_ASSIGN_OR_RETURN(const Message opened, decryptor.Decrypt(encryptor.Encrypt(message)));
  return opened == message ? absl::OkStatus() : absl::DataLossError("it does not decrypt");
}

}  // namespace latte::backup
