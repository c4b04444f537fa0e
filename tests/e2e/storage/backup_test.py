"""backup, backup verify and restore."""

import resource
import shutil

import pytest
from harness import Code, refusal, wait_for
from steps import ALICE, BOB, SHARES, Load, assert_opens, encrypt_to, sql, successor


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


def test_a_backup_under_load_is_encrypted_whole_and_brings_the_realm_back(deployment, backup):
    root = deployment.init_root("--epoch-seconds=60").start()
    ciphertext = encrypt_to(deployment, ALICE)
    with Load([root], deployment.profile(ALICE)) as load:
        load.wait_for_keys(root)
        earlier = {epoch for _, epoch in list(load.received)}
        root.local("backup", "-o", backup)
        load.wait_for_keys(root)
    assert b"alice" not in backup.read_bytes()
    assert backup.stat().st_mode & 0o777 == 0o600
    root.kill()
    for file in root.folder.glob("store.db*"):
        file.unlink()

    assert "issued and working" in root.local("backup", "verify", backup).stdout
    assert not (root.folder / "store.db").exists()
    assert "LOST" in root.local("restore", backup, "--lose-later-changes").stdout
    assert earlier <= {record["epoch"] for record in root.audit(rpc="Extract")}
    assert root.audit(rpc="restore", outcome="ok")
    root.start().local("audit", "verify")
    assert_opens(deployment, ciphertext)


def test_a_department_comes_back_without_its_root(deployment, backup):
    eng = deployment.start()
    ciphertext = encrypt_to(deployment, "alice@example.com")
    eng.local("backup", "-o", backup)
    deployment.root.stop()
    eng.stop()
    as_root = deployment.server(custody={"key_file": str(eng.folder / "sealing.key")})
    refused = as_root.local("restore", backup, "--lose-later-changes", status=2)
    assert "of department eng" in refused.stderr

    restored = successor(deployment, eng)
    shutil.copy(deployment.realm, restored.folder)
    restored.local("restore", backup, "--changes-from", eng.config_file)
    restored.start()
    assert_opens(deployment, ciphertext, "alice@example.com")


def test_making_a_backup_takes_no_share_and_opening_it_does(deployment, backup):
    root = deployment.init_root(custody=SHARES)
    root.local("backup", "-o", backup)
    assert "takes 2 shares" in root.local("backup", "verify", backup, status=5).stderr
    later_shares = root.local("rekey", input=deployment.shares).stdout
    refused = root.local("backup", "verify", backup, input=later_shares, status=2)
    assert "when it was made" in refused.stderr
    root.local("backup", "verify", backup, input=deployment.shares)


def test_restore_neither_overwrites_a_realm_nor_undoes_a_revocation_silently(deployment, backup):
    root = deployment.init_root().start()
    root.local("backup", "-o", backup)
    deployment.operate("revoke", BOB)
    root.stop()
    refused = root.local("restore", backup, "--lose-later-changes", status=2)
    assert "never overwrites" in refused.stderr

    new = successor(deployment, root)
    assert "would undo every revocation" in new.local("restore", backup, status=2).stderr
    assert not (new.folder / "store.db").exists()
    done = new.local("restore", backup, "--changes-from", root.config_file)
    assert "1 later revocations" in done.stdout
    api = new.start().api(deployment.profile(BOB))
    assert "revoked" in refusal(Code.PERMISSION_DENIED, api.Extract, name=BOB)


def test_restore_does_not_revive_a_grant_that_was_used(deployment, backup):
    root = deployment.init_root().start()
    eng = deployment.add_department(deployment.server("eng"))
    root.local("backup", "-o", backup)
    eng.start().stop()
    root.stop()
    new = successor(deployment, root)
    new.local("restore", backup, "--lose-later-changes")
    new.start()
    thief = deployment.server("eng")
    shutil.copy(deployment.realm, thief.folder)
    thief.start("live")
    wait_for(lambda: new.audit(rpc="Delegate", outcome="denied"), "the request to be refused")
    assert thief.state() == "live"


def test_a_backup_without_its_last_byte_is_refused(deployment, backup):
    root = deployment.init_root()
    root.local("backup", "-o", backup)
    whole = backup.read_bytes()
    backup.write_bytes(whole[:-1])
    new = successor(deployment, root)
    assert "cut short" in new.local("backup", "verify", backup, status=6).stderr
    new.local("restore", backup, "--lose-later-changes", status=6)
    new.local("restore", "/dev/stdin", "--lose-later-changes", input=whole)
    new.start()


def test_a_backup_that_runs_out_of_room_leaves_the_earlier_one(deployment, backup):
    root = deployment.init_root()
    root.local("backup", "-o", backup)
    earlier = backup.read_bytes()

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    sql(root, "INSERT INTO entries VALUES (9, x'00', zeroblob(300000))")
    done = root.local(
        "backup", "-o", backup, status=1, preexec_fn=little_room, restore_signals=False
    )
    assert f"cannot write {backup}" in done.stderr
    assert backup.read_bytes() == earlier
    assert sorted(path.name for path in backup.parent.iterdir()) == ["backup", "deployment"]


@pytest.mark.parametrize("name", ["store.db", "sealing.key", "config.yaml"])
def test_a_mistyped_output_destroys_nothing(deployment, name):
    root = deployment.init_root()
    path = root.folder / name
    root.local("backup", "-o", path, status=2)
    root.local("audit", "verify", "--save-checkpoint", path, status=2)
    root.local("audit", "archive", "--before=2999-01-01", "-o", path, status=2)
    root.start()
