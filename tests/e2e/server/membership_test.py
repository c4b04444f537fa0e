"""Adding and removing departments and mail domains, and what one operator gains by either."""

import json
import shutil

import pytest
from harness import OPERATOR, Code, Server, encrypt, latte, pkg, refusal, wait_for
from harness.server import free_address

ALICE, SECOND = "alice@example.com", "spiffe://example.com/second-operator"


def add(deployment, name, *options, folder=None, address=None, domain="example.com", **run):
    settings = ["--address", address or free_address(), "--domain", domain]
    folder = folder or deployment.folder / name
    run = {"profile": deployment.operator} | run
    return pkg("department", "add", name, *settings, "--dir", folder, *options, **run)


def serve(deployment, folder):
    deployment.servers.append(Server(folder / "config.yaml", deployment.operator))
    return deployment.servers[-1].start()


def publish(deployment):
    deployment.operate("realm", "export", "-o", deployment.realm)
    deployment.distribute()


def opens(deployment, file, name=ALICE):
    """On a new device, so that no cached key helps."""
    done = latte("decrypt", profile=deployment.profile(name), input=file, status=None)
    return done.stdout == b"hello"


def await_realm(deployment, server):
    """It asks the root each time, since a delegation meanwhile makes another realm file."""
    root, api = (each.api(deployment.operator) for each in (deployment.root, server))
    wait_for(lambda: api.GetStatus().realm_file == root.GetStatus().realm_file)
    publish(deployment)


@pytest.fixture
def root(deployment):
    return deployment.init_root().start()


@pytest.fixture
def eng(deployment):
    return deployment.start()


@pytest.fixture
def built_in(deployment):
    """A running root under the built-in CA, made without any YAML. Gives the option for the CA."""
    folder, ca = deployment.folder, ["--ca", deployment.folder / "ca"]
    pkg("cert", "ca", "--dir", folder / "ca")
    init = ["--dir", folder / "root", "--name=Example.com", "--address", free_address()]
    pkg("init", *init, *ca, "-o", deployment.realm)
    profile = [*ca, "--realm", deployment.realm, "--dir", deployment.operator, "--replace"]
    pkg("cert", "operator", "spiffe://example.com/latte/operator", *profile)
    deployment.root = serve(deployment, folder / "root")
    return ca


def test_one_command_at_the_root_and_one_at_the_department(deployment, built_in, tmp_path):
    added = json.loads(add(deployment, "Eng", *built_in, "--json", folder=tmp_path / "a").stdout)
    assert (added["department"], added["missing_files"]) == ("eng", [])
    assert (tmp_path / "a/key.pem").stat().st_mode & 0o777 == 0o600
    serve(deployment, (tmp_path / "a").rename(tmp_path / "another machine"))
    deployment.operate("status", "--all")

    publish(deployment)
    for name in ("alice", "bob"):
        profile = ["--realm", deployment.realm, "--dir", tmp_path / name]
        pkg("cert", "user", f"{name}@example.com", *built_in, *profile)
    file = encrypt(deployment.realm, ALICE)
    assert latte("decrypt", profile=tmp_path / "alice", input=file).stdout == b"hello"
    latte("key", "fetch", ALICE, profile=tmp_path / "bob", status=3)
    deployment.operate("revoke", ALICE)
    assert "two managers now have example.com" in add(deployment, "ops", *built_in).stderr


def test_a_mistake_changes_nothing_and_the_command_can_be_run_again(deployment, built_in, tmp_path):
    address, folder = free_address(), deployment.folder / "eng"
    (tmp_path / "file").write_text("")
    for options, changes, cause in [
        (built_in, {"domain": "*.example.com"}, "domain"),
        (built_in, {"address": "eng.example.com"}, "HOST:PORT"),
        (built_in, {"folder": tmp_path / "file/eng"}, "cannot create the folder"),
        (built_in, {"folder": deployment.root.folder}, "another --dir"),
        ([*built_in, "--san=spiffe://example.com/latte/root"], {}, "pose as the other"),
        ([*built_in, "--operator=*"], {}, "--operator"),
        ([*built_in, "--state=relative"], {}, "full path"),
        (["--ca", tmp_path], {}, "ca-key.pem"),
        ([], {}, "--certificate"),
    ]:
        assert cause in add(deployment, "eng", *options, status=2, **changes).stderr
        assert list(folder.glob("*")) == []
    assert not deployment.root.audit(rpc="AddDepartment", outcome="ok")

    first = add(deployment, "eng", *built_in, "--json", address=address).stdout
    (folder / "realm.pem").unlink()
    assert add(deployment, "eng", *built_in, "--json", address=address).stdout == first
    serve(deployment, folder)


def test_two_operators_with_the_built_in_ca_follow_the_advice(deployment, built_in, tmp_path):
    operators = ["spiffe://example.com/latte/operator", SECOND]
    deployment.root.set_policy(operators=operators, require_second_operator=True)
    second, address, folder = tmp_path / "second", free_address(), deployment.folder / "eng"
    pkg("cert", "operator", SECOND, *built_in, "--realm", deployment.realm, "--dir", second)
    assert "--certificate" in add(deployment, "eng", *built_in, address=address, status=3).stderr
    same = ["--certificate", folder / "cert.pem"]
    add(deployment, "eng", *same, address=address, profile=second, folder=tmp_path / "theirs")
    add(deployment, "eng", *built_in, address=address)
    serve(deployment, folder)


def test_what_was_typed_stays_text_in_the_configuration(deployment, built_in, tmp_path):
    state = tmp_path / 'a "b": #é\nlisten: x'
    state.mkdir()
    add(deployment, "null", *built_in, "--state", state)
    assert serve(deployment, deployment.folder / "null").config["department"] == "null"
    assert (state / "store.db").exists() and (state / "sealing.key").exists()


def test_with_an_own_ca_the_key_never_comes_to_the_root(deployment, root, tmp_path):
    own = deployment.authority.issue(tmp_path / "own", deployment.san("eng"), "127.0.0.1")
    added = json.loads(add(deployment, "eng", "--certificate", own / "cert.pem", "--json").stdout)
    assert (added["missing_files"], added["operators"]) == (["key.pem"], [OPERATOR])

    folder = deployment.folder / "eng"
    request = request_for(deployment, folder / "realm.pem")
    thief = root.api(deployment.profile(deployment.san("eng"))).Delegate
    assert "another certificate" in refusal(Code.PERMISSION_DENIED, thief, request_file=request)
    shutil.copy(own / "key.pem", folder)
    serve(deployment, folder)
    publish(deployment)
    assert opens(deployment, encrypt(deployment.realm, ALICE))


def request_for(deployment, realm):
    fake = deployment.server("eng")
    shutil.copy(realm, fake.folder / "realm.pem")
    fake.local("delegation", "request", "-o", fake.folder / "request.pem")
    return (fake.folder / "request.pem").read_text()


def test_adding_a_name_in_use_neither_changes_it_nor_grants_its_basis(deployment, eng):
    thief = deployment.profile(deployment.san("eng"))
    before = deployment.root.api(deployment.operator).GetStatus().realm_file
    for options in (["--certificate", thief / "cert.pem"], ["--san", OPERATOR]):
        assert "already" in add(deployment, "eng", *options, address=eng.address, status=2).stderr
    # This repeats the settings and the grant, which is used up.
    add(deployment, "eng", "--san", deployment.san("eng"), address=eng.address)
    request = request_for(deployment, deployment.realm)
    refusal(Code.PERMISSION_DENIED, deployment.root.api(thief).Delegate, request_file=request)
    assert deployment.root.api(deployment.operator).GetStatus().realm_file == before


def test_two_operators_add_and_remove_when_the_policy_says_so(deployment, root, tmp_path):
    root.set_policy(operators=[OPERATOR, SECOND], require_second_operator=True)
    second, address = deployment.profile(SECOND), free_address()
    own, other = (deployment.profile(deployment.san("eng"), "127.0.0.1") for _ in range(2))

    def attempt(holder, profile, folder, status):
        options = {"address": address, "profile": profile, "folder": tmp_path / folder}
        add(deployment, "eng", "--certificate", holder / "cert.pem", status=status, **options)

    attempt(own, deployment.operator, "first", 3)
    attempt(own, deployment.operator, "first", 3)
    attempt(other, second, "other", 3)
    attempt(own, second, "second", 0)
    attempt(own, deployment.operator, "first", 0)
    shutil.copy(own / "key.pem", tmp_path / "first")
    serve(deployment, tmp_path / "first")

    remove = ["department", "remove", "eng"]
    deployment.operate(*remove, status=3)
    pkg(*remove, "--close-old-files", profile=second, status=3)
    pkg(*remove, profile=second)
    domain = ["domain", "remove", "hq.example.com"]
    deployment.operate(*domain, status=3)
    pkg(*domain, profile=second)
    assert OPERATOR in root.audit(rpc="RemoveDomain", outcome="ok")[0]["detail"]


@pytest.mark.parametrize(
    "remove",
    [["department", "remove", "eng"], ["domain", "remove", "Example.com", "--department=eng"]],
)
def test_a_removal_stops_new_files_and_keeps_old_ones_until_they_are_closed(
    deployment, eng, remove
):
    old = encrypt(deployment.realm, ALICE, "bob@example.com")
    deployment.operate(*remove)
    await_realm(deployment, eng)
    assert "mail domains of department eng changed" in eng.notice("realm_change")
    for name in (ALICE, f"eng/{ALICE}"):
        refused = latte("encrypt", "--realm", deployment.realm, "-ar", name, status=2)
        assert "does not serve" in refused.stderr
    assert opens(deployment, old)
    deployment.operate("revoke", "eng/bob@example.com")
    assert not opens(deployment, old, "bob@example.com")
    assert "--close-old-files" in deployment.operate(*remove, status=2).stderr

    deployment.operate(*remove, "--close-old-files")
    publish(deployment)
    wait_for(lambda: not opens(deployment, old))
    deployment.operate(*remove, "--close-old-files", status=2)


def test_a_removed_domain_can_come_back(deployment, eng):
    deployment.operate("department", "remove", "eng")
    deployment.operate("department", "set", "eng", "--domain=example.com")
    await_realm(deployment, eng)
    assert opens(deployment, encrypt(deployment.realm, ALICE))
    (shown,) = json.loads(deployment.operate("status", "--department=eng", "--json").stdout)[
        "managers"
    ]
    assert shown["former_mail_domains"] == []


def test_removing_a_shared_domain_opens_nothing_to_those_who_are_not_members(deployment, eng):
    eng.set_policy(members=[ALICE])
    add(deployment, "ops", "--san=ops")
    deployment.operate("department", "remove", "eng")
    deployment.operate("department", "remove", "ops")
    await_realm(deployment, eng)
    for name, code in ((ALICE, Code.OK), ("bob@example.com", Code.PERMISSION_DENIED)):
        assert eng.api(deployment.profile(name)).code("Extract", name=name) == code


def test_a_name_that_returns_gives_nobody_its_earlier_basis(deployment, eng, tmp_path):
    root, old = deployment.root, encrypt(deployment.realm, ALICE)
    earlier = request_for(deployment, deployment.realm)
    deployment.operate("department", "remove", "eng", "--close-old-files")
    assert "department eng was removed" in root.notice("realm_change")
    assert "barred" in eng.notice("root_refusal")
    (gone,) = json.loads(deployment.operate("exposure", "eng", "--json").stdout)["generations"]
    assert gone["superseded_at"] and gone["mail_domains"] == ["example.com"]

    san = deployment.san("eng")
    assert "--certificate" in add(deployment, "eng", "--san", san, status=2).stderr
    stolen = ["--certificate", eng.folder / "cert.pem"]
    assert "barred" in add(deployment, "eng", *stolen, status=2).stderr
    mine = deployment.profile(san, "127.0.0.1")
    added = json.loads(add(deployment, "eng", "--certificate", mine / "cert.pem", "--json").stdout)
    assert added["generation"] > gone["generation"]
    delegate = root.api(mine).Delegate
    assert "generation" in refusal(Code.PERMISSION_DENIED, delegate, request_file=earlier)

    shutil.copy(mine / "key.pem", deployment.folder / "eng")
    serve(deployment, deployment.folder / "eng")
    publish(deployment)
    assert opens(deployment, encrypt(deployment.realm, ALICE))
    assert not opens(deployment, old)


def test_a_name_that_returns_with_its_store_opens_its_old_files(deployment, eng):
    old = encrypt(deployment.realm, ALICE)
    deployment.operate("department", "remove", "eng", "--close-old-files")
    eng.stop()
    deployment.authority.issue(eng.folder, deployment.san("eng"), "127.0.0.1")
    add(deployment, "eng", "--certificate", eng.folder / "cert.pem", address=eng.address)
    await_realm(deployment, eng.start())
    eng.wait()
    assert "the generation of department eng changed" in eng.notice("realm_change")
    assert opens(deployment, old) and opens(deployment, encrypt(deployment.realm, ALICE))


def test_a_closed_department_hears_of_it_and_still_serves_its_last_realm_file(deployment, root):
    eng = deployment.add_department(deployment.server("eng"), grant=False)
    request, answer = eng.folder / "request.pem", eng.folder / "answer.pem"
    fingerprint = eng.local("delegation", "request", "-o", request).stdout.strip()
    root.local("delegation", "issue", "eng", request, "--fingerprint", fingerprint, "-o", answer)
    eng.local("delegation", "accept", answer)
    old = encrypt(deployment.realm, ALICE)
    deployment.operate("department", "remove", "eng", "--close-old-files")
    assert "has removed this department" in eng.start().notice("realm_change")
    eng.local("realm", "export", "-o", deployment.realm)
    assert opens(deployment, old)


def test_only_the_root_adds_and_removes_and_only_what_is_named(deployment, eng):
    settings = {"addresses": ["127.0.0.1:1"], "san": "x", "mail_domains": ["a.org"]}
    for rpc, fields in {
        "AddDepartment": {"department": "x", "settings": settings},
        "RemoveDepartment": {"department": "eng"},
        "RemoveDomain": {"manager": "eng", "mail_domain": "example.com"},
    }.items():
        assert eng.api(deployment.operator).code(rpc, **fields) == Code.FAILED_PRECONDITION
    admin = deployment.root.api(deployment.operator)
    for rpc in ("AddDepartment", "RemoveDepartment", "RemoveDomain"):
        assert admin.code(rpc) == Code.INVALID_ARGUMENT
