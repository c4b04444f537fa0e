"""The audit log of a real server: export, verification, archives, and no record, no key."""

import json
import resource

import pytest
from harness import OPERATOR, Code, latte, pkg, refusal
from harness.pki import certificate_of
from steps import ALICE, BOB, sql


@pytest.fixture
def root(deployment):
    """A stopped root that has issued three keys and refused one."""
    server = deployment.init_root(audit={"chain": "one"}).start()
    api = server.api(deployment.profile(ALICE))
    for epoch in (10, 11, 12):
        api.Extract(name=ALICE, epoch=epoch)
    refusal(Code.PERMISSION_DENIED, api.Extract, name=BOB, epoch=13)
    server.stop()
    return server


def export(*args):
    return [json.loads(line) for line in pkg("audit", "export", *args).stdout.splitlines()]


def problems(server, *options):
    return server.local("audit", "verify", *options, status=6).stderr


def test_issuances_refusals_and_admin_actions_survive_sigkill(own_sandbox):
    alice, eng = own_sandbox.users["eng/alice@example.com"], own_sandbox.departments["eng"]
    epoch = eng.api(alice).Extract(name="alice@example.com").epoch
    latte("key", "fetch", "eng/bob@example.com", profile=alice, status=3)
    pkg("revoke", "eng/bob@example.com", profile=own_sandbox.operator)
    eng.kill()

    issued, refused = eng.audit(rpc="Extract")
    assert (issued["identity"], issued["outcome"]) == ("eng/alice@example.com", "ok")
    assert (refused["identity"], refused["outcome"]) == ("eng/bob@example.com", "denied")
    for record in (issued, refused):
        assert (record["caller"], record["epoch"]) == ("alice@example.com", epoch)
        assert int(record["certificate_serial"], 16) == certificate_of(alice).serial_number
    assert eng.audit(rpc="Revoke", identity="eng/bob@example.com", outcome="ok")
    assert own_sandbox.root.audit(rpc="Delegate", identity="eng", outcome="ok")
    for server in (eng, own_sandbox.root):
        server.local("audit", "verify", "--realm", own_sandbox.realm)


def test_export_filters(root):
    def epochs(*filters):
        return [r["epoch"] for r in export("--config", root.config_file, "--rpc=Extract", *filters)]

    middle = root.audit(epoch=11)[0]
    assert epochs("--identity", " Alice@HQ.example.com") == [10, 11, 12]
    assert epochs("--caller", ALICE, "--outcome=denied") == [13]
    assert epochs("--since", middle["time"]) == [11, 12, 13]
    assert epochs("--before", middle["time"], "--since=2020-01-01") == [10]
    assert epochs("--request-id", middle["request_id"]) == [11]
    assert epochs("--caller", OPERATOR) == []
    assert "2031-05-17" in root.local("audit", "export", "--since=01/02/2024", status=2).stderr


def test_a_name_that_is_not_a_name_stays_one_json_string(deployment):
    root = deployment.init_root().start()
    name = 'x"}\n{"rpc": "Forged\u2028\x1b[2J' + "y" * 5000
    refusal(Code.INVALID_ARGUMENT, root.api(deployment.profile(ALICE)).Extract, name=name)
    (record,) = root.audit(rpc="Extract")
    assert record["identity"].startswith('x"}\n{"rpc": "Forged')
    assert "\x1b" not in record["identity"]
    assert len(record["identity"]) < 1100


def test_verify_finds_an_edit(root):
    sequence = root.audit(epoch=11)[0]["sequence"]
    edit = "UPDATE audit_records SET body = CAST(replace(body, 'alice', 'carol') AS BLOB)"
    sql(root, edit + " WHERE sequence = ?", sequence)
    assert f"record {sequence} was edited" in problems(root)


def test_verify_finds_a_removal(root):
    sql(root, "DELETE FROM audit_records WHERE sequence = ?", root.audit(epoch=11)[0]["sequence"])
    assert "were removed" in problems(root)


def test_verify_finds_a_swap(root):
    a, b = (root.audit(epoch=epoch)[0]["sequence"] for epoch in (11, 12))
    for old, new in ((a, 0), (b, a), (0, b)):
        sql(root, "UPDATE audit_records SET sequence = ? WHERE sequence = ?", new, old)
    assert "reordered" in problems(root)


def test_verify_finds_a_replicas_missing_chain(deployment, root):
    second = deployment.replica(root, audit={"chain": "two"}).start()
    second.api(deployment.profile(BOB)).Extract(name=BOB)
    second.stop()
    root.start().stop()
    assert 'chain "two"' in root.local("audit", "verify").stdout
    sql(root, "DELETE FROM audit_records WHERE chain = ?", b"two")
    sql(root, "DELETE FROM entries WHERE name = ?", b"two")
    assert 'chain "two": it is missing' in problems(root)


def test_verify_finds_a_cut_tail_given_an_earlier_checkpoint(root):
    kept = root.folder / "checkpoint.pem"
    root.local("audit", "verify", "--save-checkpoint", kept)
    root.local("audit", "verify", "--checkpoint", kept, "--save-checkpoint", kept)
    saved = kept.read_bytes()
    sql(root, "DELETE FROM audit_records WHERE sequence >= ?", root.audit(epoch=12)[0]["sequence"])
    root.local("audit", "verify")
    assert "tail was cut" in problems(root, "--checkpoint", kept, "--save-checkpoint", kept)
    assert kept.read_bytes() == saved


def test_verify_finds_a_store_swapped_for_another_realms(deployment, root):
    other = root.folder / "other.pem"
    deployment.server().local("init", "--name=example.com", "-o", other)
    assert "not of" in problems(root, "--realm", other)


def test_archiving_on_a_live_server_keeps_verification_and_the_list_of_keys(deployment, root):
    before = root.audit()
    archive = root.folder / "old.audit"
    root.start()
    root.local("audit", "archive", "--before", root.audit(epoch=12)[0]["time"], "-o", archive)
    root.api(deployment.profile(ALICE)).Extract(name=ALICE, epoch=14)

    assert [record["epoch"] for record in root.audit(rpc="Extract")] == [12, 13, 14]
    assert export("--archive", archive, "--config", root.config_file)[: len(before)] == before
    assert "only with --archive" in root.local("audit", "verify").stdout
    assert "--archive" not in root.local("audit", "verify", "--archive", archive).stdout
    issued = root.api(deployment.operator).Revoke(name=ALICE).issued
    assert [(run.first_epoch, run.last_epoch) for run in issued] == [(10, 12), (14, 14)]

    archive.write_bytes(archive.read_bytes().replace(b"alice", b"carol"))
    assert "was edited" in problems(root, "--archive", archive)


def test_no_key_leaves_while_the_disk_is_full(deployment):
    # Python ignores SIGXFSZ, and so then does the server: its writes fail, as on a full disk.
    root = deployment.init_root().start(restore_signals=False)
    api = root.api(deployment.profile(ALICE))
    api.Extract(name=ALICE, epoch=1)
    room = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(root.pid, resource.RLIMIT_FSIZE, (0, room[1]))
    assert "audit log" in refusal(Code.UNAVAILABLE, api.Extract, name=ALICE, epoch=2)
    assert root.metric("latte_audit_errors_total") >= 1

    resource.prlimit(root.pid, resource.RLIMIT_FSIZE, room)
    api.Extract(name=ALICE, epoch=3)
    assert [record["epoch"] for record in root.audit(rpc="Extract")] == [1, 3]
    root.local("audit", "verify")


@pytest.mark.parametrize("name", ["store.db", "store.db-wal"])
def test_no_key_leaves_once_a_file_is_rotated_away(deployment, name):
    root = deployment.init_root().start()
    api = root.api(deployment.profile(ALICE))
    api.Extract(name=ALICE, epoch=1)
    (root.folder / name).rename(root.folder / "rotated")
    refusal(Code.UNAVAILABLE, api.Extract, name=ALICE, epoch=2)
    (root.folder / "rotated").rename(root.folder / name)
    api.Extract(name=ALICE, epoch=3)
    root.kill()
    assert [record["epoch"] for record in root.audit(rpc="Extract", outcome="ok")] == [1, 3]
