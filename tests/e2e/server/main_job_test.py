"""From a sandbox's start to a decrypted file, and what the servers refuse on the way."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import Code, Sandbox, latte, pkg, refusal, run, wait_for
from harness.programs import DEADLINE

ALICE, BOB, DAVE = "eng/alice@example.com", "eng/bob@example.com", "/dave@hq.example.com"
WEEK = 7 * 24 * 3600


def encrypt(sandbox, name, text="hello"):
    return latte("encrypt", "--realm", sandbox.realm, "-a", "-r", name, input=text).stdout


@pytest.fixture(scope="module")
def alice(sandbox):
    return sandbox.departments["eng"].api(sandbox.users[ALICE])


def test_each_user_decrypts_their_own_file_and_no_other(sandbox):
    for name, profile in sandbox.users.items():
        file = encrypt(sandbox, name, f"for {name}")
        assert latte("decrypt", profile=profile, input=file).stdout == f"for {name}"
    latte("decrypt", profile=sandbox.users[BOB], input=encrypt(sandbox, ALICE), status=3)


def test_the_server_itself_refuses_another_users_key(sandbox):
    done = latte("key", "fetch", ALICE, profile=sandbox.users[BOB], status=3)
    assert "no rule gives bob@example.com the key of eng/alice@example.com" in done.stderr
    eng = sandbox.departments["eng"]
    assert eng.audit(rpc="Extract", caller="bob@example.com", identity=ALICE, outcome="denied")


def test_a_manager_issues_only_within_its_domains(sandbox):
    for server in (sandbox.root, sandbox.departments["sales"]):
        api = server.api(sandbox.users[ALICE])
        assert "domains" in refusal(Code.PERMISSION_DENIED, api.Extract, name="alice@example.com")
        assert "another manager" in refusal(Code.INVALID_ARGUMENT, api.Extract, name=ALICE)


def test_a_future_epoch_is_too_early_and_a_past_one_is_issued(alice):
    now = alice.WhoAmI().current_epoch
    date = time.strftime("%Y-%m-%d", time.gmtime((now + 5) * WEEK))
    assert date in refusal(Code.OUT_OF_RANGE, alice.Extract, name=ALICE, epoch=now + 5)
    assert alice.Extract(name=ALICE, epoch=now - 100).epoch == now - 100


@pytest.mark.parametrize("epoch", [0, 2**63, 2**64 - 1, 253402300800 // WEEK])
def test_an_epoch_out_of_range_does_not_wrap(alice, epoch):
    assert "range" in refusal(Code.INVALID_ARGUMENT, alice.Extract, name=ALICE, epoch=epoch)


def test_another_realm_or_generation_is_named_as_such(alice):
    wrong = {"name": ALICE, "realm_fingerprint": bytes(32)}
    assert "another realm" in refusal(Code.INVALID_ARGUMENT, alice.Extract, **wrong)
    assert "generation 7" in refusal(Code.NOT_FOUND, alice.Extract, name=ALICE, generation=7)


def test_whoami_gives_the_san_role_and_name(sandbox, alice):
    me = alice.WhoAmI()
    assert (me.sans, me.roles, me.names) == (["alice@example.com"], ["user"], [ALICE])
    assert sandbox.root.api(sandbox.operator).WhoAmI().roles == ["operator"]
    assert sandbox.root.api(sandbox.departments["eng"].folder).WhoAmI().roles == ["department"]


def test_every_server_starts_with_the_same_realm_file(sandbox):
    for server in sandbox.servers:
        assert server.api(sandbox.operator).GetRealm().realm_file == sandbox.realm.read_text()


def test_the_two_histograms_count_what_was_issued(sandbox, alice):
    assert sandbox.root.metric("latte_delegate_duration_seconds_count") == 2
    eng = sandbox.departments["eng"]
    before = eng.metric("latte_extract_duration_seconds_count")
    alice.Extract(name=ALICE)
    assert alice.code("Extract", name=BOB) == Code.PERMISSION_DENIED
    assert eng.metric("latte_extract_duration_seconds_count") == before + 1


def test_one_request_id_joins_the_reply_the_log_and_the_audit_record(sandbox, alice):
    call, request = alice.callable("Extract")
    _, finished = call.with_call(request(name=ALICE), timeout=DEADLINE)
    request_id = dict(finished.trailing_metadata())["latte-request-id"]
    eng = sandbox.departments["eng"]
    (record,) = eng.audit(request_id=request_id)
    (line,) = (line for line in eng.logs() if line.get("request_id") == request_id)
    assert record["identity"] == line["identity"] == ALICE


def test_the_log_is_json_whatever_a_caller_sends(sandbox, alice):
    name = 'x"\\\n{"level":"forged"}\x1b\u2028'
    assert alice.code("Extract", name=name) == Code.INVALID_ARGUMENT
    text = sandbox.departments["eng"].log_file.read_text()
    lines = [json.loads(line) for line in text.split("\n")[:-1]]
    assert any(line.get("identity") == name for line in lines)
    assert {line["level"] for line in lines} <= {"info", "warning", "error"}
    assert any(line.get("simd") in ("portable", "avx2", "avx512") for line in lines)


def grpcurl(sandbox, hybrid, *args):
    profile = sandbox.users[ALICE]
    files = [f"-cacert={profile}/ca.pem", f"-cert={profile}/cert.pem", f"-key={profile}/key.pem"]
    command = [f"GODEBUG=tlsmlkem={int(hybrid)}", "grpcurl", *files, *args]
    return run("env", *command, status=None)


def test_reflection_describes_every_service(sandbox):
    done = grpcurl(sandbox, True, sandbox.root.address, "describe")
    for method in ("rpc Extract", "rpc KeyGen", "rpc Check"):
        assert method in done.stdout, done.stderr


def test_classical_key_exchange_needs_the_operators_consent(own_sandbox):
    root = own_sandbox.root
    assert grpcurl(own_sandbox, False, root.address, "list").returncode != 0
    wait_for(lambda: any("no suitable key share" in line["message"] for line in root.logs()))
    root.stop()
    root.configure(tls=root.config["tls"] | {"allow_classical_key_exchange": True}).start()
    assert "latte.v1.KeyService" in grpcurl(own_sandbox, False, root.address, "list").stdout


def test_a_department_keeps_issuing_after_a_restart_with_the_root_down(own_sandbox):
    eng, file = own_sandbox.departments["eng"], encrypt(own_sandbox, ALICE)
    own_sandbox.root.kill()
    eng.kill()
    assert own_sandbox.departments["sales"].state() == "ready"
    eng.start()
    assert latte("decrypt", profile=own_sandbox.users[ALICE], input=file).stdout == "hello"


def test_a_sandbox_takes_its_servers_with_it(tmp_path):
    with Sandbox(tmp_path / "stopped", ALICE) as stopped:
        assert stopped.close() == 0
        assert not any(Path(f"/proc/{server.pid}").exists() for server in stopped.servers)
    with Sandbox(tmp_path / "killed", ALICE) as killed:
        killed.process.kill()
        wait_for(lambda: not any(server.state() for server in killed.servers), "servers to stop")


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (["--set=latte-1"], DAVE),
        (["--set=latte-2"], DAVE),
        (["--set=latte-3", "--allow-weak"], BOB),
    ],
)
def test_the_other_parameter_sets(tmp_path, options, name):
    with Sandbox(tmp_path, name, options=options) as small:
        file = encrypt(small, name)
        assert latte("decrypt", profile=small.users[name], input=file).stdout == "hello"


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


def test_an_unread_log_does_not_stall_the_server(deployment):
    root = deployment.init_root().start(stderr=subprocess.PIPE)
    api = root.api(deployment.profile("dave@hq.example.com"))
    # Escaped, each name is longer than what a pipe with any room is sure to take.
    answers = api.BatchExtract(requests=[{"name": "\x01" * 1000}] * 200)
    assert len(list(answers)) == 200
    os.read(root.process.stderr.fileno(), 1 << 20)
    assert api.Extract(name=DAVE).key
    assert b'"dropped_lines"' in os.read(root.process.stderr.fileno(), 1 << 20)
