#include "server/cli/parser.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/realm/program.h"

namespace latte {
namespace {

// The parser for `word` under `parent`, made on first use.
CLI::App* Child(CLI::App& parent, const std::string& word) {
  if (CLI::App* existing = parent.get_subcommand_no_throw(word)) return existing;
  return parent.add_subcommand(word)->require_subcommand(0, 1);
}

void AddOption(CLI::App& app, const Option& option) {
  if (option.kind == Option::kFlag) {
    app.add_flag(option.name)->description(option.help)->disable_flag_override();
    return;
  }
  CLI::Option* added = app.add_option(option.name)->description(option.help)->type_name("VALUE");
  if (option.kind != Option::kRepeated) return;
  added->take_all();
  if (!option.name.starts_with('-')) added->expected(0, -1)->allow_extra_args();
}

CLI::App* AddCommand(CLI::App& program, const Command& command) {
  const std::vector<std::string> words = absl::StrSplit(command.path, ' ');
  CLI::App* app = &program;
  for (const std::string& word : words) app = Child(*app, word);
  app->description(command.help);
  if (!command.example.empty()) app->footer("Example: latte-pkg " + command.example);
  for (const Option& option : command.options) AddOption(*app, option);
  return app;
}

// A word that only groups commands is described by listing them.
void DescribeGroups(CLI::App& program) {
  for (CLI::App* group : program.get_subcommands(nullptr)) {
    if (!group->get_description().empty()) continue;
    std::string words;
    for (const CLI::App* member : group->get_subcommands(nullptr)) {
      absl::StrAppend(&words, words.empty() ? "" : " | ", member->get_name());
    }
    group->description(words);
  }
}

// Required options are checked here, since the parser would demand those of "backup" for
// "backup verify" too.
absl::Status Run(const Command& command, const CLI::App& app) {
  Arguments arguments;
  for (const Option& option : command.options) {
    const CLI::Option* given = app.get_option(option.name);
    if (given->count() > 0) {
      arguments.Set(option.name, given->results());
    } else if (option.kind == Option::kRequired) {
      return absl::InvalidArgumentError(
          absl::StrCat(option.name, " is required; see `latte-pkg ", command.path, " --help`"));
    }
  }
  return command.run(arguments);
}

}  // namespace

absl::Status RunCommandLine(std::span<const Command> commands, int argc, char** argv) {
  CLI::App program("Runs and administers the key managers of a Latte realm.", "latte-pkg");
  program.set_version_flag("--version", absl::StrCat("latte-pkg ", kVersion));
  program.require_subcommand(0, 1);
  std::map<const CLI::App*, const Command*> by_parser;
  for (const Command& command : commands) by_parser[AddCommand(program, command)] = &command;
  DescribeGroups(program);

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    program.exit(help_or_version);
    return absl::OkStatus();
  } catch (const CLI::ParseError& error) {
    return absl::InvalidArgumentError(absl::StrCat(error.what(), "; see --help"));
  }

  const CLI::App* chosen = &program;
  while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
  const auto found = by_parser.find(chosen);
  if (found != by_parser.end()) return Run(*found->second, *chosen);
  std::cerr << program.help();
  return absl::InvalidArgumentError("choose one of these subcommands");
}

}  // namespace latte
