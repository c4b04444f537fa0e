"""`latte-pkg sandbox`: its processes, its folder, and what it refuses."""

import os
from pathlib import Path

import pytest
from harness import Sandbox, latte, pkg, wait_for

ALICE = "eng/alice@example.com"


def test_every_server_starts_with_the_same_realm_file(sandbox):
    for server in sandbox.servers:
        assert server.api(sandbox.operator).GetRealm().realm_file == sandbox.realm.read_text()


def test_a_sandbox_takes_its_servers_with_it(tmp_path):
    with Sandbox(tmp_path / "stopped", ALICE) as stopped:
        assert stopped.close() == 0
        assert not any(Path(f"/proc/{server.pid}").exists() for server in stopped.servers)
    with Sandbox(tmp_path / "killed", ALICE) as killed:
        killed.process.kill()
        wait_for(lambda: not any(server.state() for server in killed.servers), "servers to stop")


def test_awkward_names_stay_inside_the_sandboxs_folder(tmp_path):
    names = ["../o'brien+x@A.org", "#{x}/..@a.org", "null/a*b@a.org"]
    with Sandbox(tmp_path / "a b", *names) as odd:
        for name in names:
            latte("key", "fetch", name, profile=odd.users[name])
    assert os.listdir(tmp_path) == ["a b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--user"),
        (["--user=alice@example.com"], "--user"),
        (["--user=eng/alice"], "mail address"),
        (["--user=eng/josé@example.com"], "U+00E9"),
        ([f"--user={ALICE}", "--set=latte-1"], "cannot delegate"),
        ([f"--user={ALICE}", "--set=latte-3"], "--allow-weak"),
        ([f"--user={ALICE}", "--signer=rsa"], "ml-dsa-65"),
    ],
)
def test_a_refused_sandbox_leaves_nothing(tmp_path, arguments, message):
    assert message in pkg("sandbox", "--dir", tmp_path / "new", *arguments, status=2).stderr
    assert not (tmp_path / "new").exists()


def test_a_sandbox_never_overwrites_another(sandbox):
    done = pkg("sandbox", "--dir", sandbox.folder, f"--user={ALICE}", status=2)
    assert "already holds a sandbox" in done.stderr
