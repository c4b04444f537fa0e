"""Certificates and CRLs from `openssl ca`, with `openssl verify` as the judge of each chain."""

import contextlib
import shutil
import ssl

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from grpc.experimental.session_cache import ssl_session_cache_lru
from harness import Code, Deployment, latte, refusal, replace_file, wait_for
from harness.openssl_ca import CA, OpensslCa, openssl
from harness.raw_client import RawClient

ALICE, BOB = "alice@hq.example.com", "bob@hq.example.com"
PAST = ["-startdate", "20200101000000Z", "-enddate", "20210101000000Z"]
FUTURE = ["-startdate", "20900101000000Z", "-enddate", "20910101000000Z"]
STALE = ["-crl_lastupdate", "20200101000000Z", "-crl_nextupdate", "20210101000000Z"]
RSA = ("rsa:2048",)
PSS = ["-sigopt", "rsa_padding_mode:pss", "-sigopt", "rsa_pss_saltlen:max"]
LOCAL_ONLY = "nameConstraints = critical, permitted;IP:127.0.0.0/255.0.0.0"


def delta_of(number):
    return f"deltaCRL = critical, DER:02:01:{number:02x}"


def scope(*lines):
    return ["issuingDistributionPoint = critical, @scope", "[scope]", *lines]


@pytest.fixture
def realm(tmp_path):
    top = OpensslCa(tmp_path / "top")
    with Deployment(tmp_path, OpensslCa(tmp_path / "issuing", top)) as deployment:
        deployment.init_root()
        yield deployment


def served(server, profile, name):
    return server.api(profile).code("Extract", name=name) == Code.OK


def cause(server, profile):
    return refusal(Code.UNAUTHENTICATED, server.api(profile).WhoAmI)


def publish(server, *crls):
    server.reload("crl", lambda: replace_file(server.folder / "crl.pem", b"".join(crls)))


def drop_intermediates(profile):
    (profile / "cert.pem").write_text(openssl("x509", "-in", profile / "cert.pem").stdout)
    return profile


def test_each_chain_is_judged_as_openssl_verify_does_and_a_refusal_says_why(realm, tmp_path):
    top, root = realm.authority.parent, realm.root.start()

    def under(name, *sans, ca=None, **leaf):
        authority = OpensslCa(tmp_path / name, top, **ca or {})
        return realm.profile(ALICE, *sans, authority=authority, **leaf)

    no_depth = OpensslCa(tmp_path / "flat", top, extensions=["basicConstraints=CA:true,pathlen:0"])
    cases = [
        (realm.profile(ALICE), None),
        (under("in range", "127.0.0.1", ca={"extensions": [LOCAL_ONLY]}), None),
        (under("pss", ca={"key": RSA}, options=PSS), None),
        (under("out of range", "10.0.0.1", ca={"extensions": [LOCAL_ONLY]}), "permitted subtree"),
        (drop_intermediates(realm.profile(ALICE)), "lacks an intermediate"),
        (realm.profile(ALICE, usage="emailProtection"), "S/MIME"),
        (realm.profile(ALICE, options=PAST), "has expired"),
        (realm.profile(ALICE, options=FUTURE), "not yet valid"),
        (under("old", ca={"options": PAST}), "CA is refused: /CN=old: certificate has expired"),
        (realm.profile(ALICE, options=["-md", "sha1"]), "SHA-256"),
        (realm.profile(ALICE, authority=OpensslCa(tmp_path / "other")), "does not trust its CA"),
        (realm.profile(ALICE, authority=OpensslCa(tmp_path / "deep", no_depth)), "path length"),
        (realm.profile(ALICE, more=["1.2.3.4 = critical, DER:05:00"]), "critical extension"),
    ]
    for profile, words in cases:
        file = profile / "cert.pem"
        rules = ["-purpose", "sslclient", "-auth_level", "2", "-CAfile", root.folder / "ca.pem"]
        verified = openssl("verify", *rules, "-untrusted", file, file, status=None).returncode == 0
        assert verified == (words is None) == served(root, profile, ALICE), words
        assert verified or words in cause(root, profile)


@pytest.mark.parametrize("words", ["intermediate", "S/MIME"])
def test_the_command_and_doctor_name_the_cause(realm, words):
    realm.root.start()
    assert latte("key", "fetch", profile=(profile := realm.profile(ALICE))).returncode == 0
    if words == "intermediate":
        drop_intermediates(profile)
    else:
        realm.authority.issue(profile, ALICE, usage="emailProtection")
    shutil.rmtree(profile / "keys")
    assert words in latte("key", "fetch", profile=profile, status=3).stderr
    assert words in latte("doctor", profile=profile, status=3).stdout


def test_a_stranger_is_told_why_and_reaches_no_service_and_no_record(realm, tmp_path):
    root, before = realm.root.start(), len(realm.root.audit())
    # An expired certificate of our CA is recorded, and a forged one must not pass for that.
    forger = OpensslCa(tmp_path / "forger/issuing", OpensslCa(tmp_path / "forger/top"))
    for options in ([], PAST):
        api = root.api(realm.profile(ALICE, authority=forger, options=options))
        assert {api.code(rpc) for rpc in ("Check", "Watch", "Extract", "Seal")} == {
            Code.UNAUTHENTICATED
        }
        with api.idle_reflection() as stream:
            refusal(Code.UNAUTHENTICATED, lambda: next(stream))
        api.channel.close()
    assert len(root.audit()) == before
    refused = {"reason": "unauthenticated"}
    wait_for(lambda: root.metric("latte_refused_connections_total", **refused) == 2)
    assert any("CA" in line.get("error", "") for line in root.logs())


def test_a_certificate_without_its_key_gets_no_connection(realm):
    root, profile = realm.root.start(), realm.profile(ALICE)

    def first_bytes():
        refused = contextlib.suppress(ConnectionError, ssl.SSLError)
        with refused, RawClient(root.address, profile) as client:
            return client.incoming.read(9)
        return b""

    assert first_bytes()
    # The right public key, so that the client's own library sends it, beside another secret.
    key = serialization.load_pem_private_key((profile / "key.pem").read_bytes(), None)
    form = serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    secret, other = (
        k.private_numbers().private_value.to_bytes(32, "big")
        for k in (key, ec.generate_private_key(key.curve))
    )
    forged = key.private_bytes(serialization.Encoding.DER, *form).replace(secret, other)
    pem = ssl.DER_cert_to_PEM_cert(forged).replace("CERTIFICATE", "EC PRIVATE KEY")
    (profile / "key.pem").write_text(pem)
    assert not first_bytes()


def test_a_resumed_session_keeps_its_intermediates_and_not_its_standing(realm):
    root, profile = realm.root.use_crl(realm.authority.crl()).start(), realm.profile(ALICE)

    options = [("grpc.ssl_session_cache", ssl_session_cache_lru(4))]
    assert [root.api(profile, options).code("WhoAmI") for _ in range(3)] == [Code.OK] * 3
    realm.authority.revoke(profile)
    publish(root, realm.authority.crl())
    assert "revoked" in refusal(Code.UNAUTHENTICATED, root.api(profile, options).WhoAmI)


def test_a_servers_intermediate_may_be_in_its_ca_file(realm):
    root, alice = realm.root, realm.profile(ALICE)
    top = (alice / "ca.pem").read_bytes()
    assert top.count(b"BEGIN") == 1
    drop_intermediates(root.folder)
    replace_file(root.folder / "ca.pem", top + realm.authority.chain()[0])
    assert served(root.start(), alice, ALICE)


def test_a_cross_signed_root_reaches_those_who_trust_only_the_old_one(realm, tmp_path):
    root, alice, old = realm.root, realm.profile(ALICE), realm.authority.parent
    new = OpensslCa(tmp_path / "new")
    request = openssl("req", "-new", "-key", new.folder / "self.key", "-subj", "/CN=new").stdout
    crossed = old.certify(request, CA, []).encode()
    new.issue(root.folder, realm.san(""), "127.0.0.1")
    replace_file(root.folder / "ca.pem", old.chain()[0] + crossed + new.chain()[0])
    assert served(root.start(), alice, ALICE)


def test_an_intermediate_alone_is_a_trust_anchor(realm, tmp_path):
    root, issuing = realm.root, realm.authority
    replace_file(root.folder / "ca.pem", issuing.chain()[0])
    root.use_crl(issuing.crl()).local("config", "check")
    root.start()
    assert served(root, realm.profile(ALICE), ALICE)
    sibling = OpensslCa(tmp_path / "sibling", issuing.parent)
    assert not served(root, realm.profile(ALICE, authority=sibling), ALICE)


def test_a_trusted_intermediate_does_not_escape_its_roots_crl(realm):
    root, issuing, top = realm.root, realm.authority, realm.authority.parent
    replace_file(root.folder / "ca.pem", b"".join(issuing.chain()))
    root.use_crl(issuing.crl() + top.crl()).start()
    alice = drop_intermediates(realm.profile(ALICE))
    assert served(root, alice, ALICE)
    top.revoke(issuing)
    publish(root, issuing.crl(), top.crl())
    assert "CA is refused: /CN=issuing: certificate revoked" in cause(root, alice)


@pytest.mark.parametrize("second", [[delta_of(1)], []], ids=["delta", "split"])
def test_every_list_of_an_issuer_counts_in_either_order(realm, second):
    ca, root = realm.authority, realm.root
    alice, bob, carol = (realm.profile(name) for name in (ALICE, BOB, "carol@hq.example.com"))
    ca.revoke(carol)
    first = ca.crl()
    ca.forget_revocations()
    ca.revoke(alice)
    lists = [first, ca.crl(*second)]
    root.use_crl(first).start()
    assert served(root, alice, ALICE)
    for ordered in (lists, lists[::-1]):
        publish(root, *ordered)
        assert "revoked" in cause(root, alice)
        assert "revoked" in cause(root, carol)
        assert served(root, bob, BOB)


def test_a_delta_lifts_a_hold_but_no_revocation_and_must_be_current_and_have_its_base(realm):
    ca, root = realm.authority, realm.root
    held, revoked = realm.profile(ALICE), realm.profile(BOB)
    ca.revoke(held, "certificateHold")
    ca.revoke(revoked)
    base = ca.crl()
    root.use_crl(base).start()
    assert "revoked" in cause(root, held)
    ca.forget_revocations()
    for profile in (held, revoked):
        ca.revoke(profile, "removeFromCRL")
    publish(root, base, ca.crl(delta_of(1)))
    assert served(root, held, ALICE)
    assert "revoked" in cause(root, revoked)

    ca.forget_revocations()
    other, stale = realm.profile(ALICE), ca.crl(delta_of(1), options=STALE)
    publish(root, base, stale)
    assert "CRL has expired" in cause(root, other)
    publish(root, base, stale, ca.crl())
    assert served(root, other, ALICE)
    publish(root, base, ca.crl(delta_of(9)))
    assert "lacks its base" in cause(root, other)


def test_a_list_with_a_distribution_point_refuses_only_whom_it_lists(realm):
    ca, root = realm.authority, realm.root
    one, two = "URI:http://ca.example.com/1.crl", "URI:http://ca.example.com/2.crl"
    alice, bob = realm.profile(ALICE), realm.profile(BOB)
    of_one, of_two = (realm.profile(BOB, more=[f"crlDistributionPoints={u}"]) for u in (one, two))
    ca.revoke(alice)
    # As step-ca writes it, for certificates that name no point and a root that has no list.
    first = ca.crl(*scope(f"fullname = {one}", "onlyuser = TRUE"))
    root.use_crl(first).start()
    assert "revoked" in cause(root, alice)
    assert served(root, bob, BOB) and served(root, of_one, BOB)
    assert "no configured CRL covers" in cause(root, of_two)
    publish(root, first, ca.crl(*scope(f"fullname = {two}")))
    assert served(root, of_two, BOB)
    for partial in ("onlyCA = TRUE", "onlysomereasons = keyCompromise"):
        publish(root, ca.crl(*scope(partial)))
        assert "no configured CRL covers" in cause(root, bob)


def test_config_check_refuses_crls_that_could_serve_nobody(realm, tmp_path):
    ca, root = realm.authority, realm.root
    for crl, words in (
        (ca.crl(options=STALE), "CRL has expired"),
        (ca.crl(delta_of(1)), "without its base"),
        (OpensslCa(tmp_path / "forger/top").crl(), "CRL signature failure"),
        (ca.crl(*scope("indirectCRL = TRUE")), "indirect"),
        (ca.crl("1.2.3.4 = critical, DER:05:00"), "unknown critical extension"),
    ):
        assert words in root.use_crl(crl).local("config", "check", status=2).stderr
    assert "no configured CRL" in root.use_crl(ca.parent.crl()).local("config", "check").stderr


UNFIT = {
    "expired": ({"options": PAST}, "has expired"),
    "future": ({"options": FUTURE}, "not yet valid"),
    "RSA-1024": ({"key": ("rsa:1024",)}, "RSA-2048"),
    "P-224": ({"key": ("ec", "-pkeyopt", "ec_paramgen_curve:P-224")}, "P-256"),
    "clients only": ({"usage": "clientAuth"}, "serverAuth"),
    "no intermediate": ({}, "lacks an intermediate"),
}


@pytest.mark.parametrize("case", UNFIT)
def test_the_last_good_pair_serves_in_place_of_one_that_cannot(realm, tmp_path, case):
    root, (certificate, words) = realm.root, UNFIT[case]
    link = root.folder / "mounted"

    def mount(name, **certificate):
        folder = realm.authority.issue(tmp_path / name, realm.san(""), "127.0.0.1", **certificate)
        if name == "no intermediate":
            drop_intermediates(folder)
        link.with_name("next").symlink_to(folder)
        link.with_name("next").replace(link)

    mount("first")
    root.configure(tls={key: f"mounted/{file}" for key, file in root.config["tls"].items()}).start()
    assert words in root.reload("tls", lambda: mount(case, **certificate), "reload failed")["error"]
    assert words in root.local("config", "check", status=2).stderr
    assert root.metric("latte_reload_failing", what="tls") == 1
    assert served(root, realm.profile(ALICE), ALICE)
    root.reload("tls", lambda: mount("mended"))
    wait_for(lambda: root.metric("latte_reload_failing", what="tls") == 0)


def test_a_department_needs_a_certificate_that_the_root_accepts(realm):
    eng = realm.add_department(realm.server("eng"))
    realm.authority.issue(eng.folder, realm.san("eng"), usage="serverAuth")
    assert "clientAuth" in eng.local("config", "check", status=2).stderr
    eng.configure(root={"offline": True}).local("config", "check")


def test_a_server_may_have_another_ca_than_its_callers(realm, tmp_path):
    root, public, alice = realm.root, OpensslCa(tmp_path / "public"), realm.profile(ALICE)
    callers = (root.folder / "ca.pem").read_bytes()
    public.issue(root.folder, realm.san(""), "127.0.0.1")
    (root.folder / "ca.pem").rename(root.folder / "public.pem")
    (root.folder / "ca.pem").write_bytes(callers)
    outsider = realm.profile(ALICE, authority=public)
    for profile in (realm.operator, alice, outsider):
        shutil.copy(root.folder / "public.pem", profile / "ca.pem")
    assert "server_ca_file" in root.local("config", "check", status=2).stderr
    assert root.start().metric("latte_reload_failing", what="certificate") == 1
    assert served(root, alice, ALICE)
    root.stop()
    root.configure(tls=root.config["tls"] | {"server_ca_file": "public.pem"})
    root.local("config", "check")
    assert root.start().metric("latte_reload_failing", what="certificate") == 0
    assert served(root, alice, ALICE) and not served(root, outsider, ALICE)


def test_an_intermediate_that_expires_next_week_is_reported(realm, tmp_path):
    root = realm.root.start()

    def days_left():
        expiry = root.metric("latte_expiry_timestamp_seconds", what="ca")
        return round((expiry - root.metric("process_start_time_seconds")) / 86400)

    assert days_left() == 90
    assert "warning" not in latte("doctor", profile=realm.profile(ALICE)).stdout
    # Only a caller has this one.
    ending = OpensslCa(tmp_path / "ending", realm.authority.parent, options=["-days", "7"])
    doctor = latte("doctor", profile=realm.profile(ALICE, authority=ending)).stdout
    assert "warning" in doctor and "/CN=ending" in doctor
    wait_for(lambda: days_left() == 7)
    assert "intermediate CA" in realm.operate("status").stdout

    root.stop()
    ending.issue(root.folder, realm.san(""), "127.0.0.1")
    assert "intermediate CA" in root.local("config", "check").stderr
    root.start()
    assert days_left() == 7
    assert "intermediate CA" in latte("doctor", profile=realm.profile(BOB)).stdout
