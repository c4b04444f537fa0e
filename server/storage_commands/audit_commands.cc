#include <cerrno>
#include <cstdio>
#include <iostream>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/realm/atomic_file.h"
#include "core/realm/pem.h"
#include "core/realm/realm.h"
#include "core/realm/text.h"
#include "server/audit/archive.h"
#include "server/audit/export.h"
#include "server/audit/verify.h"
#include "server/manager/manager.h"
#include "server/storage_commands/commands.h"
#include "server/storage_commands/local_store.h"

namespace latte {
namespace {

constexpr std::string_view kCheckpointPemLabel = "LATTE AUDIT CHECKPOINT";
constexpr size_t kMaxCheckpointFileBytes = 16 << 20;

absl::StatusOr<absl::Time> TimeOption(const Arguments& arguments, std::string_view name,
                                      absl::Time fallback) {
  if (!arguments.Has(name)) return fallback;
  const std::string text = arguments.Text(name);
  if (const std::optional<absl::Time> time = ParseDateOrTime(text)) return *time;
  return absl::InvalidArgumentError(absl::StrCat(
      name, " is ", Quoted(text), "; write a date in UTC, 2031-05-17, or 2031-05-17T09:30:00Z"));
}

absl::StatusOr<audit::Filter> ReadFilter(const Arguments& arguments) {
  const auto text = [&](std::string_view name) -> std::optional<std::string> {
    if (!arguments.Has(name)) return std::nullopt;
    return std::string(absl::StripAsciiWhitespace(arguments.Text(name)));
  };
  audit::Filter filter{.identity = text("--identity"),
                       .caller = text("--caller"),
                       .rpc = text("--rpc"),
                       .outcome = text("--outcome"),
                       .request_id = text("--request-id"),
                       .recovery_only = arguments.Has("--recovery")};
  ABSL_ASSIGN_OR_RETURN(filter.since, TimeOption(arguments, "--since", filter.since));
  ABSL_ASSIGN_OR_RETURN(filter.before, TimeOption(arguments, "--before", filter.before));
  return filter;
}

absl::Status OutputStatus(bool written) {
  return written ? absl::OkStatus() : FileError(errno, "write", "standard output");
}

absl::Status Export(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const audit::Filter filter, ReadFilter(arguments));
  const auto write = [](std::string_view line) {
    return OutputStatus(std::fwrite(line.data(), line.size(), 1, stdout) == 1);
  };
  if (!arguments.Has("--config") && !arguments.Has("--archive")) {
    return absl::InvalidArgumentError("give --config, --archive or both");
  }
  for (const std::string& path : arguments.List("--archive")) {
    ABSL_RETURN_IF_ERROR(audit::ExportArchive(path, filter, write));
  }
  if (arguments.Has("--config")) {
    ABSL_ASSIGN_OR_RETURN(const LocalStore local, LocalStore::Open(arguments.Text("--config")));
    ABSL_RETURN_IF_ERROR(audit::Export(*local.store, filter, write));
  }
  return OutputStatus(std::fflush(stdout) == 0);
}

absl::StatusOr<audit::Evidence> ReadEvidence(const Arguments& arguments) {
  audit::Evidence evidence{.archives = arguments.List("--archive")};
  if (arguments.Has("--realm")) {
    ABSL_ASSIGN_OR_RETURN(const Realm realm, Realm::Load(arguments.Text("--realm")));
    evidence.realm = realm.fingerprint();
  }
  for (const std::string& path : arguments.List("--checkpoint")) {
    ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxCheckpointFileBytes));
    ABSL_ASSIGN_OR_RETURN(const auto blocks, WithContext(DecodePemBlocks(text), path));
    for (const PemBlock& block : blocks) {
      if (block.label != kCheckpointPemLabel) {
        return absl::InvalidArgumentError(absl::StrCat(path, " holds a ", Quoted(block.label),
                                                       "; give a file from --save-checkpoint"));
      }
      evidence.checkpoints.emplace_back(AsText(block.data));
    }
  }
  return evidence;
}

void Print(const audit::Report& report) {
  if (report.realm) std::cout << "realm " << FormatFingerprint(*report.realm) << "\n";
  for (const auto& [chain, state] : report.chains) {
    const int64_t vouched = std::max(state.signed_through, state.archived.sequence);
    std::cout << "chain " << Quoted(chain) << ": " << state.last << " records, "
              << state.archived.sequence << " archived, signed through " << vouched << "\n";
  }
  if (!report.archives_complete) std::cout << "Archived records are checked only with --archive.\n";
  if (report.checkpoint_needs_archive) {
    std::cout << "The earlier checkpoint names archived records: add their --archive.\n";
  }
}

absl::Status SaveCheckpoints(const audit::Report& report, const std::string& path) {
  std::set<std::string_view> checkpoints;
  for (const auto& [chain, state] : report.chains) {
    if (!state.checkpoint.empty()) checkpoints.insert(state.checkpoint);
  }
  if (checkpoints.empty()) {
    return absl::FailedPreconditionError("there is no checkpoint to save until a server signs one");
  }
  std::string text;
  for (const auto checkpoint : checkpoints)
    text += EncodePem(kCheckpointPemLabel, AsBytes(checkpoint));
  return WriteFileAtomically(path, AsBytes(text), {.mode = 0644});
}

absl::Status Verify(const Arguments& arguments) {
  const std::string save = arguments.Text("--save-checkpoint");
  ABSL_RETURN_IF_ERROR(CheckReplaceable(save, absl::StrCat("-----BEGIN ", kCheckpointPemLabel)));
  ABSL_ASSIGN_OR_RETURN(audit::Evidence evidence, ReadEvidence(arguments));
  ABSL_ASSIGN_OR_RETURN(const LocalStore local, LocalStore::Open(arguments.Text("--config")));
  evidence.manager = local.config.department;
  audit::Report report;
  ABSL_RETURN_IF_ERROR(local.store->Snapshot([&](store::Reader& snapshot) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(report, audit::Verify(snapshot, evidence));
    Print(report);
    std::string problems;
    for (const std::string& problem : report.problems) absl::StrAppend(&problems, "\n  ", problem);
    if (problems.empty()) return absl::OkStatus();
    return absl::DataLossError(absl::StrCat("the audit log does not verify:", problems));
  }));
  if (!save.empty()) ABSL_RETURN_IF_ERROR(SaveCheckpoints(report, save));
  std::cout << "The audit log verifies.\n";
  return absl::OkStatus();
}

absl::Status Archive(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const absl::Time before, TimeOption(arguments, "--before", {}));
  const std::string path = arguments.Text("--output");
  const audit::Event begun =
      BegunEvent("audit archive", absl::StrCat("records before ", FormatUtc(before), " to ", path));
  return RunUnsealed(arguments, begun, [&](Manager& manager) -> absl::Status {
    const std::optional<audit::CheckpointKey> key = manager.keyring()->audit_key;
    if (!key)
      return absl::FailedPreconditionError("this key manager has no audit key to sign with yet");
    ABSL_ASSIGN_OR_RETURN(const int64_t moved, audit::Archive(manager.store(), *key, before, path));
    if (moved == 0) {
      std::cout << "No record is that old, so no file was written.\n";
    } else {
      std::cout << "Moved " << moved << " records to " << path << ".\n";
    }
    return absl::OkStatus();
  });
}

}  // namespace

std::vector<Command> AuditCommands() {
  const Option archive{"--archive", "A file from `audit archive`; repeatable", Option::kRepeated};
  return {
      {"audit export",
       "Print audit records as JSON Lines: those of the archives, and then those of the store.",
       "audit export --config eng.yaml --identity alice@example.com --since 2031-05-01",
       {{"--config", ConfigOption().help},
        archive,
        {"--since", "From this date (UTC) or RFC 3339 time"},
        {"--before", "Up to, and not including, this date or time"},
        {"--identity", "About this name, with or without its department"},
        {"--caller", "By this SAN"},
        {"--rpc", "Of this method or command, such as Extract"},
        {"--outcome", "With this outcome, such as ok or denied"},
        {"--request-id", "Of the request that has this id in the server's log"},
        {"--recovery", "Only fetches under the recovery role", Option::kFlag}},
       Export},
      {"audit verify",
       "Check every audit record against the hash chains and their signed checkpoints.",
       "audit verify --config eng.yaml --checkpoint last.pem --save-checkpoint last.pem",
       {ConfigOption(),
        {"--checkpoint", "A checkpoint saved earlier, which shows a cut tail", Option::kRepeated},
        {"--save-checkpoint", "If all is well, save the newest checkpoints to this file"},
        {"--realm", "Your own copy of the realm file, which the store's must match"},
        archive},
       Verify},
      {"audit archive",
       "Move old audit records from the store to a file. It takes the sealing key, to sign.",
       "audit archive --config eng.yaml --before 2031-01-01 --output 2030.audit",
       {ConfigOption(),
        {"--before", "The date (UTC) or RFC 3339 time from which records stay", Option::kRequired},
        {"--output", "A new file", Option::kRequired, "-o"}},
       Archive}};
}

}  // namespace latte
