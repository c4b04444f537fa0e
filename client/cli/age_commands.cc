// recipient and identity, which let age use Latte through age-plugin-latte.
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/common.h"
#include "client/plugin/encoding.h"
#include "client/sdk/latte_stanza.h"
#include "client/sdk/realm_store.h"

namespace latte::cli {
namespace {

// A recipient holds only the realm's fingerprint, by which the plugin finds its file in the
// profile.
absl::StatusOr<Realm> RealmForPlugin(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(ProfilePaths paths, FindProfile(""));
  RealmStore store(std::move(paths));
  if (!arguments.Has("--realm")) return store.Current();
  ABSL_ASSIGN_OR_RETURN(Realm given, Realm::Load(arguments.Text("--realm")));
  absl::StatusOr<Realm> newest = store.Remember(given);
  if (newest.ok()) return newest;
  Notice(absl::StrCat("age will not find this realm here: ", newest.status().message()));
  return given;
}

absl::Status PrintRecipient(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Realm realm, RealmForPlugin(arguments));
  ABSL_ASSIGN_OR_RETURN(const KeyId id, ChooseKey(realm, arguments.Text("NAME")));
  return Print(plugin::EncodeRecipient({id.realm, id.recipient.ToString()}) + "\n");
}

absl::Status PrintIdentity(const Arguments& /*arguments*/) {
  ABSL_ASSIGN_OR_RETURN(const ProfilePaths paths, FindProfile(""));
  ABSL_RETURN_IF_ERROR(RealmStore(paths).Current().status());
  return Print(plugin::EncodeIdentity(paths.directory) + "\n");
}

}  // namespace

std::vector<Command> AgeCommands() {
  return {
      {.path = "recipient",
       .help = "Print a name as a recipient for age",
       .example = "recipient alice@example.com >> recipients.txt",
       .options = {{"NAME", "DEPARTMENT/USER, /USER or a mail address", Option::kRequired},
                   {"--realm", "A realm file, which the profile then keeps for the plugin"}},
       .run = PrintRecipient},
      {.path = "identity",
       .help = "Print this profile as an identity for age; it holds no secret",
       .example = "identity > identity.txt",
       .options = {},
       .run = PrintIdentity},
  };
}

}  // namespace latte::cli
