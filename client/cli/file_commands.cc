// encrypt, decrypt and inspect.
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/cli/commands.h"
#include "client/cli/common.h"
#include "client/cli/output.h"
#include "core/realm/text.h"

namespace latte::cli {
namespace {

constexpr size_t kMaxRecipientsFileBytes = 1 << 20;

// Each name is checked here, where its line is known.
absl::Status AddRecipientsFile(const Sender& sender, const std::string& path,
                               std::vector<std::string>& names) {
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxRecipientsFileBytes));
  const size_t before = names.size();
  int number = 0;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.starts_with('#')) continue;
    ABSL_ASSIGN_OR_RETURN(std::string name,
                          WithContext(sender.Resolve(line), absl::StrCat(path, ", line ", number)));
    names.push_back(std::move(name));
  }
  if (names.size() > before) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(path, " lists no recipient"));
}

absl::StatusOr<std::vector<std::string>> ReadRecipients(const Arguments& arguments,
                                                        const Sender& sender) {
  std::vector<std::string> names = arguments.List("--recipient");
  for (const std::string& name : names) ABSL_RETURN_IF_ERROR(sender.Resolve(name).status());
  for (const std::string& path : arguments.List("--recipients-file")) {
    ABSL_RETURN_IF_ERROR(AddRecipientsFile(sender, path, names));
  }
  if (names.empty()) return absl::InvalidArgumentError("name a recipient with -r NAME or -R FILE");
  return names;
}

struct Streams {
  std::unique_ptr<Input> input;
  std::unique_ptr<Output> output;
};

absl::StatusOr<Streams> OpenStreams(const Arguments& arguments, int mode, std::string label) {
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Input> input, Input::Open(arguments.Text("IN", "-")));
  std::optional<std::string> path;
  if (arguments.Has("--output")) path = arguments.Text("--output");
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Output> output, Output::Open(path, mode, *input));
  if (!output->is_terminal()) input->ShowProgress(std::move(label));
  return Streams{std::move(input), std::move(output)};
}

// Whoever types a year means to keep the file shut, but as a number it is an epoch long past.
void WarnIfPast(uint64_t epoch, const Epochs& epochs) {
  const absl::Time end = epochs.Start(epoch + 1);
  if (end > absl::Now()) return;
  Notice(absl::StrCat("note that epoch ", epoch, " ended at ", FormatUtc(end)));
}

absl::Status Encrypt(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Sender sender, OpenSender(arguments));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> names, ReadRecipients(arguments, sender));
  EncryptOptions options = {.armor = arguments.Has("--armor")};
  ABSL_ASSIGN_OR_RETURN(options.epoch, ReadEpoch(arguments, "--epoch", sender.realm()));
  if (options.epoch) WarnIfPast(*options.epoch, EpochsOf(sender.realm()));
  ABSL_ASSIGN_OR_RETURN(const Streams streams, OpenStreams(arguments, 0666, "encrypting"));
  if (streams.output->takes_only_text() && !options.armor) {
    return absl::InvalidArgumentError(
        "refusing to write binary data to a terminal; use -o FILE, or -a for text");
  }
  ABSL_RETURN_IF_ERROR(sender.Encrypt(names, *streams.input, *streams.output, options));
  return streams.output->Commit();
}

absl::Status Decrypt(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Client client, OpenClient(arguments));
  DecryptOptions options;
  ABSL_ASSIGN_OR_RETURN(options.name, ReadName(arguments, "--name"));
  ABSL_ASSIGN_OR_RETURN(options.recovery_reason, ReadReason(arguments));
  ABSL_ASSIGN_OR_RETURN(const Streams streams, OpenStreams(arguments, 0600, "decrypting"));
  ABSL_RETURN_IF_ERROR(client.Decrypt(*streams.input, *streams.output, options));
  return streams.output->Commit();
}

absl::Status InspectFile(const Arguments& arguments) {
  // A realm file only adds the dates of the epochs.
  const absl::StatusOr<Sender> sender = OpenSender(arguments);
  if (arguments.Has("--realm")) ABSL_RETURN_IF_ERROR(sender.status());
  const auto realm = sender.ok() ? std::optional(sender->realm()) : std::nullopt;
  ABSL_ASSIGN_OR_RETURN(const auto input, Input::Open(arguments.Text("IN", "-")));
  ABSL_ASSIGN_OR_RETURN(const FileInfo file, Inspect(*input));

  std::string text =
      absl::StrCat("age v1 file, ", file.armored ? "armoured" : "binary", ", for:\n");
  for (const KeyInfo& key : file.recipients) {
    absl::StrAppend(&text, "  ", DescribeKey(key, realm), "\n");
  }
  for (const std::string& type : file.other_stanzas) {
    absl::StrAppend(&text, "  a recipient of type ", Quoted(type), "\n");
  }
  const auto to_json = [&](const KeyInfo& key) { return KeyToJson(key, realm); };
  return Report(arguments,
                Json::Object({{"armored", file.armored},
                              {"recipients", Json::Array(file.recipients, to_json)},
                              {"other_stanzas", Json::Array(file.other_stanzas)}}),
                text);
}

}  // namespace

std::vector<Command> FileCommands() {
  const Option input = {"IN", "The file to read (default: standard input)"};
  const Option output = {"--output", "The file to write, which appears only on success",
                         Option::kOptional, "-o"};
  return {
      {.path = "encrypt",
       .help = "Encrypt to one or more names; needs only the realm file",
       .example = "encrypt -r alice@example.com -o report.age report.pdf",
       .options = {{"--recipient", "DEPARTMENT/USER, /USER or a mail address; may be repeated",
                    Option::kRepeated, "-r"},
                   {"--recipients-file", "A file with a name on each line; # starts a comment line",
                    Option::kRepeated, "-R"},
                   {"--armor", "Write text in place of binary", Option::kFlag, "-a"},
                   output,
                   RealmOption(),
                   {"--epoch", "Encrypt for this epoch, given as a number or a date"},
                   input},
       .run = Encrypt},
      {.path = "decrypt",
       .help = "Decrypt, fetching and caching the key if need be",
       .example = "decrypt -o report.pdf report.age",
       .options = {output,
                   {"--name", "Use this recipient's key (default: whichever is yours)"},
                   ReasonOption(),
                   TimeoutOption(),
                   input},
       .run = Decrypt},
      {.path = "inspect",
       .help = "Show whom a file says it is for; needs no key",
       .example = "inspect report.age",
       .options = {JsonOption(), RealmOption(), input},
       .run = InspectFile},
  };
}

}  // namespace latte::cli
