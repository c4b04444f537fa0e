#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/realm/text.h"
#include "server/backup/restore.h"
#include "server/custody/console.h"
#include "server/storage_commands/commands.h"
#include "server/storage_commands/local_store.h"

namespace latte {
namespace {

absl::Status Backup(const Arguments& arguments) {
  const std::string path = arguments.Text("--output");
  // Before the store is open: closing a file drops this process's locks on it.
  ABSL_RETURN_IF_ERROR(CheckReplaceable(path, backup::kBackupFormat.kind));
  ABSL_ASSIGN_OR_RETURN(const LocalStore local, LocalStore::Open(arguments.Text("--config")));
  audit::Log log(*local.store, local.config.audit);
  const audit::Event begun = BegunEvent("backup", absl::StrCat("to ", path));
  // A store whose disk is full is one that most needs a backup, and no secret leaves in one.
  const absl::Status recorded = log.Append(begun);
  if (!recorded.ok()) Warn(recorded.message());
  const absl::Status outcome = backup::WriteBackup(*local.store, local.config.department, path);
  if (outcome.ok()) std::cout << "Wrote " << path << ". Check it with `latte-pkg backup verify`.\n";
  return recorded.ok() ? RecordOutcome(log, begun, outcome) : outcome;
}

struct OpenBackup {
  backup::EnvelopeReader file;
  custody::SealingKey key;
};

absl::StatusOr<OpenBackup> Unlock(const std::string& path, const Config& config) {
  ABSL_ASSIGN_OR_RETURN(auto file, backup::EnvelopeReader::Open(path));
  ABSL_ASSIGN_OR_RETURN(
      custody::SealingKey key,
      WithContext(custody::UnwrapAtConsole(file.header(), config.custody),
                  absl::StrCat(path, " takes the custody that its store had when it was made")));
  return OpenBackup{std::move(file), std::move(key)};
}

void Print(const backup::Summary& summary) {
  std::cout << "backup of:     " << Printable(DescribeManager(summary.manifest.manager)) << " in "
            << summary.realm.name() << "\n"
            << "made at:       " << FormatUtc(summary.manifest.made_at) << "\n"
            << "fingerprint:   " << FormatFingerprint(summary.realm.fingerprint()) << "\n"
            << "realm serial:  " << summary.realm.serial() << "\n"
            << "revocations:   " << summary.revocations << "\n"
            << "audit records: " << summary.audit_records << "\n"
            << "trial keys:    issued and working, for generation "
            << absl::StrJoin(summary.generations, ", ") << "\n";
}

absl::Status VerifyBackup(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Config config, LoadConfig(arguments.Text("--config")));
  ABSL_ASSIGN_OR_RETURN(OpenBackup opened, Unlock(arguments.Text("FILE"), config));
  ABSL_ASSIGN_OR_RETURN(const backup::Summary summary,
                        backup::ReadBackup(opened.file, opened.key,
                                           [](const backup::Item&) { return absl::OkStatus(); }));
  Print(summary);
  return absl::OkStatus();
}

// Before anyone is asked for a share, and without making a store.
absl::Status CheckRestorable(const Arguments& arguments, const Config& config) {
  const auto existing = store::Store::Open(config.store, store::IfAbsent::kFail);
  if (!absl::IsNotFound(existing.status())) {
    ABSL_RETURN_IF_ERROR(existing.status());
    ABSL_RETURN_IF_ERROR(backup::CheckEmpty(**existing));
  }
  if (arguments.Has("--changes-from") != arguments.Has("--lose-later-changes")) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "a restore would undo every revocation and bar made after the backup. Give one of "
      "--changes-from, with the old store's configuration, to carry them over, and "
      "--lose-later-changes if that store is gone");
}

absl::Status RecordRestore(const Arguments& arguments, const Config& config, store::Store& store,
                           const backup::Restored& restored) {
  const std::string made_at = FormatUtc(restored.backup.manifest.made_at);
  std::string detail = absl::StrCat("Restored the backup of ", made_at);
  if (arguments.Has("--changes-from")) {
    absl::StrAppend(&detail, ", with ", restored.later.revocations, " later revocations and ",
                    restored.later.audit_records, " later audit records.");
  } else {
    absl::StrAppend(&detail, ". Later revocations and bars, and all grants, are LOST: make them ",
                    "again before serving.");
  }
  Print(restored.backup);
  std::cout << detail << "\n";
  for (const std::string& warning : restored.later.warnings) Warn(warning);
  audit::Log log(store, config.audit);
  return RecordOutcome(log, BegunEvent("restore", detail), absl::OkStatus());
}

absl::Status Restore(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Config config, LoadConfig(arguments.Text("--config")));
  ABSL_RETURN_IF_ERROR(CheckRestorable(arguments, config));
  backup::RestoreOptions options{.manager = config.department};
  if (arguments.Has("--realm")) {
    ABSL_ASSIGN_OR_RETURN(options.realm, Realm::Load(arguments.Text("--realm")));
  }
  LocalStore old;
  if (arguments.Has("--changes-from")) {
    ABSL_ASSIGN_OR_RETURN(
        old, WithContext(LocalStore::Open(arguments.Text("--changes-from")), "--changes-from"));
    options.old_store = old.store.get();
  }
  ABSL_ASSIGN_OR_RETURN(OpenBackup opened, Unlock(arguments.Text("FILE"), config));
  ABSL_ASSIGN_OR_RETURN(const auto store,
                        store::Store::Open(config.store, store::IfAbsent::kCreate));
  ABSL_ASSIGN_OR_RETURN(const backup::Restored restored,
                        backup::Restore(opened.file, opened.key, options, *store));
  return RecordRestore(arguments, config, *store, restored);
}

}  // namespace

std::vector<Command> BackupCommands() {
  const Option file{"FILE", "The backup", Option::kRequired};
  return {
      {"backup",
       "Write an encrypted copy of the store. It takes no secret, and servers may be running.",
       "backup --config eng.yaml --output eng.backup",
       {ConfigOption(),
        {"--output", "The file; an earlier backup there is replaced last", Option::kRequired,
         "-o"}},
       Backup},
      {"backup verify",
       "Read a whole backup, and issue a trial key from each basis in it. It uses no store.",
       "backup verify --config eng.yaml eng.backup",
       {ConfigOption(), file},
       VerifyBackup},
      {"restore",
       "Fill an empty store, SQLite or PostgreSQL, from a backup.",
       "restore --config new.yaml --changes-from old.yaml eng.backup",
       {ConfigOption(),
        {"--changes-from", "The old store's configuration: carry over what happened there since"},
        {"--lose-later-changes", "The old store is gone: accept that later revocations are undone",
         Option::kFlag},
        {"--realm", "The newest realm file, if it may be newer than the backup's"},
        file},
       Restore}};
}

}  // namespace latte
