"""SIGKILL at random moments, and a damaged store. $LATTE_FAULT_ROUNDS makes a longer run."""

import os
import random
import subprocess
import time

from harness import LATTE_PKG
from steps import ALICE, SHARES, Load, assert_opens, encrypt_to, sql, successor

ROUNDS = int(os.environ.get("LATTE_FAULT_ROUNDS", 8))
STORE_FILES = {"store.db", "store.db-wal", "store.db-shm", "store.db-journal"}


class Killer:
    """Runs commands, and kills each somewhere in the time that the last whole run took."""

    def __init__(self):
        self.random, self.seconds, self.killed = random.Random(1), None, 0

    def run(self, server, *args, input=""):
        """What it wrote to standard output."""
        command = [LATTE_PKG, *map(str, args), "--config", server.config_file]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        start, process = time.monotonic(), subprocess.Popen(command, text=True, **pipes)
        try:
            # Most of the first half goes to loading the program.
            limit = self.seconds and self.seconds * self.random.uniform(0.4, 1)
            output, errors = process.communicate(input, limit)
            assert process.returncode == 0, errors
            self.seconds = time.monotonic() - start
        except subprocess.TimeoutExpired:
            process.kill()
            output, _ = process.communicate()
            self.killed += 1
        return output

    def rounds(self):
        """Goes on until ROUNDS commands were killed."""
        for number in range(20 * ROUNDS):
            if self.killed == ROUNDS:
                return
            yield number
        raise AssertionError("the commands kept finishing before they could be killed")


def names(folder):
    return {path.name for path in folder.iterdir()} - STORE_FILES


def assert_can_issue(server, shares=""):
    trial = server.folder.parent / "trial"
    server.local("backup", "-o", trial)
    server.local("backup", "verify", trial, input=shares)
    server.local("audit", "verify")


def test_a_killed_init_leaves_a_whole_realm_or_can_be_run_again(deployment):
    killer = Killer()
    for number in killer.rounds():
        root = deployment.server(**({"custody": SHARES} if number % 2 else {}))
        before = names(root.folder)
        init = ["init", "--name=example.com", "-o", root.folder / "realm.pem"]
        shares = killer.run(root, *init)
        again = root.local(*init, status=None)
        if again.returncode == 0:
            shares = again.stdout
        else:
            assert "already" in again.stderr
        assert_can_issue(root, shares)
        assert names(root.folder) - before <= {"sealing.key", "realm.pem"}


def test_after_a_killed_rekey_either_the_old_or_the_new_shares_open(deployment):
    root, killer = deployment.init_root(custody=SHARES), Killer()
    shares, trial = deployment.shares, root.folder / "trial"
    for _ in killer.rounds():
        printed = killer.run(root, "rekey", input=shares)
        root.local("backup", "-o", trial)
        working = [
            candidate
            for candidate in (shares, printed)
            if root.local("backup", "verify", trial, input=candidate, status=None).returncode == 0
        ]
        (shares,) = working
    assert_can_issue(root, shares)


def test_a_killed_backup_leaves_a_whole_one(deployment, tmp_path):
    root, killer = deployment.init_root(), Killer()
    sql(root, "INSERT INTO entries VALUES (9, x'00', zeroblob(4000000))")
    backup = tmp_path / "backups/latest"
    backup.parent.mkdir()
    for _ in killer.rounds():
        killer.run(root, "backup", "-o", backup)
        # A kill between naming the finished file and renaming it leaves two whole backups.
        for file in {backup, *backup.parent.iterdir()}:
            root.local("backup", "verify", file)


def test_a_killed_restore_leaves_a_whole_realm_or_can_be_run_again(deployment, tmp_path):
    root, killer = deployment.init_root(), Killer()
    root.local("backup", "-o", tmp_path / "backup")
    for _ in killer.rounds():
        new = successor(deployment, root)
        restore = ["restore", tmp_path / "backup", "--lose-later-changes"]
        killer.run(new, *restore)
        again = new.local(*restore, status=None)
        assert again.returncode == 0 or "never overwrites" in again.stderr
        assert_can_issue(new)


def test_a_killed_archive_loses_no_record(deployment, tmp_path):
    root, killer = deployment.init_root(), Killer()
    archives, seen = [], []
    for number in killer.rounds():
        assert_can_issue(root)
        seen += root.audit()
        archive = tmp_path / f"{number}.audit"
        killer.run(root, "audit", "archive", "--before=2999-01-01", "-o", archive)
        archives += [f"--archive={archive}"] if archive.exists() else []
    assert "--archive" not in root.local("audit", "verify", *archives).stdout
    exported = root.local("audit", "export", *archives).stdout
    assert all(record["hash"] in exported for record in seen)


def test_no_key_leaves_unrecorded_when_the_server_is_killed(deployment):
    root = deployment.init_root("--epoch-seconds=60")
    ciphertext, counts = encrypt_to(deployment, ALICE), random.Random(1)
    with Load([root], deployment.profile(ALICE)) as load:
        for _ in range(ROUNDS):
            load.wait_for_keys(root.start(None), counts.randint(1, 40))
            root.kill()
    load.assert_all_recorded(root)
    root.start()
    assert_opens(deployment, ciphertext)


def test_a_damaged_page_is_reported_and_a_restore_recovers(deployment, tmp_path):
    root = deployment.init_root()
    ciphertext = encrypt_to(deployment, ALICE)
    root.local("backup", "-o", tmp_path / "backup")
    store, trial = root.folder / "store.db", tmp_path / "trial"
    whole, records, noticed = store.read_bytes(), root.audit(), 0
    noise = random.Random(1)
    for page in range(0, len(whole), 4096):
        for file in root.folder.glob("store.db*"):
            file.unlink()
        store.write_bytes(whole[:page] + noise.randbytes(4096) + whole[page + 4096 :])
        for command in (["audit", "verify"], ["backup", "-o", trial], ["backup", "verify", trial]):
            done = root.local(*command, status=None)
            if done.returncode != 0:
                assert done.returncode == 6, (page, done.stderr)
                noticed += 1
                break
        else:
            assert root.audit()[: len(records)] == records
    assert noticed > len(whole) / 4096 / 2

    store.write_bytes(whole[: len(whole) // 2])
    assert "restore a backup" in root.local("serve", status=6).stderr
    new = successor(deployment, root)
    new.local("restore", tmp_path / "backup", "--lose-later-changes")
    new.start()
    assert_opens(deployment, ciphertext)
