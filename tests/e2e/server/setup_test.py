"""Making a realm, its configuration, and the delegation to a department."""

import json
import shutil

import pytest
from harness import Code, Server, latte, pkg, refusal, wait_for
from harness.deployment import OPERATOR
from harness.server import free_address

ALICE = "eng/alice@example.com"


def request_of(department):
    file = department.folder / "request.pem"
    department.local("delegation", "request", "-o", file)
    return file.read_text()


def test_neither_init_nor_keygen_overwrites_a_realm(deployment):
    root = deployment.init_root()
    before = deployment.realm.read_text()
    for options in (["--name=other", "-o", deployment.realm], ["--empty"]):
        assert "never overwritten" in root.local("init", *options, status=2).stderr
    operator = root.start().api(deployment.operator)
    refusal(Code.ALREADY_EXISTS, operator.KeyGen, realm_name="other")
    assert operator.GetRealm().realm_file == deployment.realm.read_text() == before


def test_keygen_fills_an_empty_root(deployment):
    root = deployment.server().start(until="live")
    assert root.state() == "live"
    settings = deployment.settings([root], ["example.com"])
    keygen = ["keygen", "--server", root.address, "--name=example.com", *settings]
    assert "--allow-weak" in deployment.operate(*keygen, "--set=latte-3", status=2).stderr
    deployment.operate(*keygen, "-o", deployment.realm)
    assert root.state() == "ready"
    assert "ready" in deployment.operate("status").stdout
    latte("key", "fetch", profile=deployment.profile("alice@example.com"))


def test_output_never_replaces_another_kind_of_file(deployment):
    root = deployment.init_root()
    key = (root.folder / "sealing.key").read_bytes()
    root.local("realm", "renew", "-o", root.folder / "sealing.key", status=2)
    assert (root.folder / "sealing.key").read_bytes() == key


def test_a_certificate_alone_earns_no_basis(deployment):
    root = deployment.init_root().start()
    eng = deployment.add_department(deployment.server("eng"), grant=False).start(until="live")
    wait_for(lambda: root.audit(rpc="Delegate", identity="eng", outcome="denied"))
    alice = eng.api(deployment.profile("alice@example.com"))
    assert "waiting for its delegation" in refusal(Code.UNAVAILABLE, alice.Extract, name=ALICE)
    deployment.operate("status", "--department=eng", status=5)

    deployment.operate("department", "grant", "eng")
    eng.wait()
    assert alice.Extract(name=ALICE).key


def test_a_grant_serves_one_request_and_its_retries(deployment):
    root = deployment.init_root().start()
    eng, thief, sales = (deployment.server(name) for name in ("eng", "eng", "sales"))
    deployment.add_department(eng, thief)
    deployment.add_department(sales, domains=["sales.example.com"])
    for server in (eng, thief):
        server.local("init")
    request = request_of(eng)

    other = root.api(sales.folder).Delegate
    assert "not that of" in refusal(Code.PERMISSION_DENIED, other, request_file=request)
    delegate = root.api(eng.folder).Delegate
    assert delegate(request_file=request) == delegate(request_file=request)
    second = request_of(thief)
    assert "no unused grant" in refusal(Code.PERMISSION_DENIED, delegate, request_file=second)
    assert root.metric("latte_delegate_duration_seconds_count") == 1
    eng.start()


def test_a_department_cannot_pose_as_another(deployment):
    eng = deployment.start()
    alice = deployment.profile("alice@example.com")
    eng.stop()
    deployment.authority.issue(eng.folder, deployment.san("sales"), "127.0.0.1")
    eng.start()
    done = deployment.operate("status", "--department=eng", status=5)
    assert f"lacks the SAN {deployment.san('eng')}" in done.stderr
    assert latte("key", "fetch", ALICE, profile=alice, status=None).returncode != 0
    assert not eng.audit(rpc="Extract")


def test_two_managers_cannot_share_a_san(deployment):
    root = deployment.init_root()
    done = root.local("department", "set", "eng", *deployment.settings([root], ["a.org"]), status=2)
    assert "pose as the other" in done.stderr


def test_a_store_serves_only_its_own_manager(deployment):
    root = deployment.init_root()
    mistaken = deployment.replica(root).configure(department="eng")
    assert "its store is that of the root" in mistaken.local("serve", status=2).stderr


def test_a_port_in_use_is_an_error(deployment):
    root = deployment.init_root().start()
    second = deployment.replica(root, listen=root.address)
    assert f"cannot listen on {root.address}" in second.local("serve", status=5).stderr


def test_latte_pkg_cert_is_enough_for_a_realm(tmp_path):
    ca, realm, address, san = tmp_path / "ca", tmp_path / "realm.pem", free_address(), "pkg.a.org"
    pkg("cert", "ca", "--dir", ca)
    pkg("cert", "ca", "--dir", ca, status=2)
    issue_server = ["cert", "server", san, "--host=127.0.0.1", "--ca", ca, "--dir", tmp_path]
    pkg(*issue_server)
    assert "--replace" in pkg(*issue_server, status=2).stderr
    (tmp_path / "policy.yaml").write_text(f"operators: {OPERATOR}\nrules: {{callers: '*@a.org'}}")
    (tmp_path / "root.yaml").write_text(
        f"listen: {address}\npolicy_file: policy.yaml\nstore: {{sqlite: db}}\n"
        "tls: {ca_file: ca.pem, certificate_file: cert.pem, key_file: key.pem}\n"
        "custody: {key_file: sealing.key}"
    )
    root = Server(tmp_path / "root.yaml", tmp_path / "operator")
    root.local(
        "init", "--name=a", "--address", address, "--san", san, "--domain=A.org", "-o", realm
    )
    for kind, name in (("user", "Al@A.org"), ("operator", OPERATOR)):
        pkg("cert", kind, name, "--ca", ca, "--realm", realm, "--dir", tmp_path / kind)
    assert (tmp_path / "user/key.pem").stat().st_mode & 0o777 == 0o600
    try:
        root.start()
        me = json.loads(latte("whoami", "--json", profile=tmp_path / "user").stdout)
        assert "al@a.org" in str(me)
        latte("key", "fetch", profile=tmp_path / "user")
        pkg("revoke", "al@a.org", profile=tmp_path / "operator")
    finally:
        root.kill()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  key_file: key.pem", "  keyfile: key.pem", "tls.keyfile: unknown key"),
        ("policy_file: policy.yaml", "policy_file:", "has no value"),
        ("policy_file: policy.yaml", "store: {sqlite: x}", "appears twice"),
        ("policy_file: policy.yaml", "version: 2", "only version 1"),
        ("policy_file: policy.yaml", "realm_file: realm.pem", "only a department"),
        ("policy_file: policy.yaml", "limits: {extract_queue: 0}", "must be 1 to"),
        ("policy_file: policy.yaml", "limits: {extract_queue: -1}", "whole number"),
        ("  sqlite: store.db", "  sqlite: a\n  postgres: b", "either this or sqlite"),
        ("  key_file: sealing.key", "  shares: {threshold: 2, count: 100}", "must be 2 to 99"),
        ("  key_file: sealing.key", "  pkcs11: {module: a.so}", "needs module, token_label"),
        ("  sqlite: store.db", "\tsqlite: store.db", "tabs"),
        ("\nlisten: 127.0.0.1", "\nlisten: http://127.0.0.1", "expected host:port"),
    ],
)
def test_config_check_names_the_line_and_the_cause(deployment, old, new, message):
    server = deployment.server()
    server.config_file.write_text(server.config_file.read_text().replace(old, new))
    error = server.local("config", "check", status=2).stderr
    assert message in error
    line = int(error.split("config.yaml:")[1].split(":")[0])
    key = new.split("\n")[-1].split(":")[0]
    assert server.config_file.read_text().split("\n")[line - 1].startswith(key)


def test_config_check_reads_the_files_that_it_names(deployment):
    server = deployment.server()
    assert "valid: the root" in server.local("config", "check").stdout
    shutil.copy(deployment.operator / "key.pem", server.folder)
    assert "does not match" in server.local("config", "check", status=2).stderr
    deployment.authority.issue(server.folder, "a.org", ends_in=-1)
    assert "valid only from" in server.local("config", "check", status=2).stderr
    assert not (server.folder / "store.db").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(deployment, encoding):
    deployment.init_root().start()
    eng = deployment.add_department(deployment.server("eng"))
    alice = deployment.profile("alice@example.com")
    folder = shutil.copytree(eng.folder, eng.folder.with_name("windows"))
    for file in folder.iterdir():
        text = f"# saved by hand\n{file.read_text()}\n# the end"
        file.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    deployment.servers.append(Server(folder / "config.yaml", deployment.operator))
    deployment.servers[-1].start(until=None)
    eng.wait()
    latte("key", "fetch", profile=alice)
