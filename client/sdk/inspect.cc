#include "absl/status/status_macros.h"
#include "client/age/file.h"
#include "client/sdk/latte_stanza.h"
#include "latte/info.h"

namespace latte {

absl::StatusOr<FileInfo> Inspect(Source& encrypted) {
  ABSL_ASSIGN_OR_RETURN(const auto file, age::FileReader::Open(encrypted));
  FileInfo info;
  info.armored = file->armored();
  for (const age::Stanza& stanza : file->stanzas()) {
    ABSL_ASSIGN_OR_RETURN(const std::optional<LatteStanza> ours, ParseStanza(stanza));
    if (ours) {
      info.recipients.push_back(ours->id.ToInfo());
    } else {
      info.other_stanzas.push_back(stanza.type());
    }
  }
  return info;
}

}  // namespace latte
