"""Making a realm and its certificates, and the delegation to a department."""

import json

import pytest
from harness import Code, Server, latte, pkg, refusal, wait_for
from harness.deployment import OPERATOR
from harness.pki import certificate_of, from_now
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
    latte("key", "fetch", ALICE, profile=alice, status=5)
    assert not eng.audit(rpc="Extract")


def test_two_managers_cannot_share_a_san(deployment):
    root = deployment.init_root()
    root.local("realm", "set-root", "--san=pkg.a.org")
    for san in ("pkg.a.org", "PKG.a.org"):
        settings = ["--address=127.0.0.1:1", f"--san={san}", "--domain=a.org"]
        done = root.local("department", "set", "eng", *settings, status=2)
        assert "pose as the other" in done.stderr


def test_set_root_changes_only_the_settings_that_are_given(deployment):
    root = deployment.init_root().start()
    deployment.operate("realm", "set-root", "--domain=example.org", "-o", deployment.realm)
    shown = json.loads(latte("realm", "show", "--json", "--realm", deployment.realm).stdout)
    assert shown["managers"][0]["addresses"] == [root.address]
    users = deployment.profile("al@example.org", "al@hq.example.com")
    latte("key", "fetch", "al@example.org", profile=users)
    assert root.api(users).code("Extract", name="al@hq.example.com") == Code.PERMISSION_DENIED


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


@pytest.mark.parametrize(("options", "days"), [([], 365), (["--days=2"], 2)])
def test_a_certificate_lasts_as_long_as_asked(tmp_path, options, days):
    pkg("cert", "ca", "--dir", tmp_path / "ca")
    earliest = from_now(days * 86400 - 1)
    pkg("cert", "user", "al@a.org", "--ca", tmp_path / "ca", "--dir", tmp_path, *options)
    assert earliest <= certificate_of(tmp_path).not_valid_after_utc <= from_now(days * 86400)
