#include "client/plugin/conversation.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"

namespace latte::plugin {
namespace {

constexpr std::string_view kReading = "cannot read what age sent";

age::Stanza WithMessage(std::vector<std::string> arguments, std::string_view message) {
  const std::string text = Printable(message);
  return {std::move(arguments), {text.begin(), text.end()}};
}

}  // namespace

absl::StatusOr<std::vector<age::Stanza>> Conversation::Listen() {
  age::StanzaReader reader(in_);
  std::vector<age::Stanza> commands;
  while (true) {
    ABSL_ASSIGN_OR_RETURN(age::Stanza command, WithContext(reader.Read(), kReading));
    if (command.type() == "done") return commands;
    commands.push_back(std::move(command));
  }
}

absl::StatusOr<std::string> Conversation::Exchange(const age::Stanza& command) {
  ABSL_RETURN_IF_ERROR(out_.Write(age::EncodeStanza(command)));
  ABSL_ASSIGN_OR_RETURN(const age::Stanza reply,
                        WithContext(age::StanzaReader(in_).Read(), kReading));
  return reply.type();
}

absl::Status Conversation::Send(const age::Stanza& command) {
  ABSL_ASSIGN_OR_RETURN(const std::string reply, Exchange(command));
  if (reply == "ok") return absl::OkStatus();
  return absl::InternalError(absl::StrCat("age answered ", Quoted(reply), " to ", command.type()));
}

absl::Status Conversation::Tell(std::string_view message) {
  return Exchange(WithMessage({"msg"}, message)).status();
}

absl::Status Conversation::SendError(std::vector<std::string> subject, const absl::Status& error) {
  subject.emplace(subject.begin(), "error");
  return Send(WithMessage(std::move(subject), error.message()));
}

absl::Status Conversation::Done() { return out_.Write(age::EncodeStanza({{"done"}})); }

}  // namespace latte::plugin
