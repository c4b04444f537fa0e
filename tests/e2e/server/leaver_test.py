"""Someone leaves, and someone else later gets their address."""

import pytest
from harness import Code, latte, refusal, wait_for

ALICE, BOB, SALES = "alice@example.com", "bob@example.com", "sales@example.com"


@pytest.fixture
def eng(deployment):
    return deployment.start()


def test_revoke_holds_from_the_next_call_on_every_replica_for_every_epoch(deployment):
    deployment.init_root().start()
    first = deployment.server("eng")
    second = deployment.replica(first)
    deployment.add_department(first, second)
    alice = deployment.profile(ALICE)
    channels = [replica.start().api(alice) for replica in (first, second)]
    now = {api.Extract(name=ALICE).epoch for api in channels}.pop()

    first.kill()
    deployment.operate("revoke", " Alice@Example.COM\r", "--reason=left")
    first.start()
    for api in (first.api(alice), channels[1]):
        for epoch in (now, now - 1, 1):
            assert "revoked" in refusal(
                Code.PERMISSION_DENIED, api.Extract, name=ALICE, epoch=epoch
            )
    latte("key", "fetch", "eng/" + ALICE, profile=alice, status=3)
    latte("key", "fetch", profile=deployment.profile(BOB))
    records = first.audit(rpc="Revoke")
    assert [record["outcome"] for record in records] == ["begun", "ok"]
    assert (records[1]["identity"], records[1]["detail"]) == ("eng/" + ALICE, "left")


def test_no_spelling_of_a_revoked_name_gets_its_key(deployment, eng):
    eng.set_policy(rules=[{"callers": [BOB], "names": ["*@example.com"]}])
    api = eng.api(deployment.profile(BOB))
    assert api.Extract(name=ALICE + " ").name == "eng/" + ALICE
    eng.local("revoke", ALICE)
    for name in (ALICE + " ", ALICE + "\r", "ENG/" + ALICE.upper()):
        assert "revoked" in refusal(Code.PERMISSION_DENIED, api.Extract, name=name)
    assert "U+00A0" in refusal(Code.INVALID_ARGUMENT, api.Extract, name=ALICE + "\u00a0")


def test_revoke_reports_held_keys_and_other_managers(deployment, eng):
    deployment.add_department(deployment.server("sales"))
    deployment.operate("realm", "install", deployment.realm, "--department=eng")
    rules = [{"callers": ["*"]}, {"callers": [ALICE, BOB], "names": [SALES]}]
    eng.set_policy(members=[ALICE, BOB, SALES], rules=rules)
    alice = eng.api(deployment.profile(ALICE))
    for name, epoch in ((ALICE, 100), (ALICE, 101), (ALICE, 102), (ALICE, 200), (SALES, 300)):
        alice.Extract(name=name, epoch=epoch)

    assert "sales/" + ALICE in deployment.operate("revoke", ALICE, status=2).stderr
    report = deployment.operate("revoke", "eng/" + ALICE).stdout
    for part in (f"{ALICE}: epoch 100 to 102 (", f"{ALICE}: epoch 200 (", f"{SALES}: epoch 300 ("):
        assert part in report
    assert "sales/" + ALICE in report
    assert alice.code("Extract", name=SALES) == Code.PERMISSION_DENIED
    assert eng.api(deployment.profile(BOB)).Extract(name=SALES).key


def test_a_mistyped_name_is_no_revocation(deployment, eng):
    deployment.operate("revoke", "eng/alice@exmaple.com", status=2)
    assert "never been revoked" in deployment.operate("reinstate", ALICE, status=2).stderr


def hire(deployment, eng):
    def connect():
        api = eng.api(deployment.profile(ALICE, starts_in=0))
        return api.code("WhoAmI") == Code.OK and api

    return wait_for(connect, "a certificate from after the revocation's second")


def test_a_new_hire_gets_the_address_but_not_the_leavers_epochs(deployment, eng):
    eng.set_policy(rules=[{"callers": ["*"], "future_epochs": 10}])
    leaver = eng.api(deployment.profile(ALICE))
    now = leaver.WhoAmI().current_epoch
    leaver.Extract(name=ALICE, epoch=now + 3)
    deployment.operate("revoke", ALICE)
    assert f"from epoch {now + 4} " in deployment.operate("reinstate", ALICE).stdout
    new_hire = hire(deployment, eng)
    assert new_hire.Extract(name=ALICE, epoch=now + 4).key
    for epoch in (now - 1, now, now + 3):
        assert "closed" in refusal(
            Code.PERMISSION_DENIED, new_hire.Extract, name=ALICE, epoch=epoch
        )
    assert "dated after" in refusal(
        Code.PERMISSION_DENIED, leaver.Extract, name=ALICE, epoch=now + 4
    )
    earlier = deployment.operate("reinstate", ALICE, "--from-epoch", now).stdout
    assert f"already has these keys:\n  eng/{ALICE}: epoch {now + 3} to {now + 4}" in earlier


def test_the_same_person_returns(deployment, eng):
    api = eng.api(deployment.profile(ALICE))
    deployment.operate("revoke", ALICE)
    deployment.operate("reinstate", ALICE, "--same-person", "--from-epoch=500")
    assert api.Extract(name=ALICE, epoch=500).key
    assert api.code("Extract", name=ALICE, epoch=499) == Code.PERMISSION_DENIED


def test_the_return_of_a_successor_reopens_nothing_of_the_leavers(deployment, eng):
    leaver = eng.api(deployment.profile(ALICE))
    deployment.operate("revoke", ALICE)
    deployment.operate("reinstate", ALICE, "--from-epoch=500")
    successor = hire(deployment, eng)
    for _ in range(2):
        deployment.operate("revoke", ALICE)
        assert successor.code("Extract", name=ALICE) == Code.PERMISSION_DENIED
        done = deployment.operate("reinstate", ALICE, "--same-person", "--from-epoch=1")
        assert "from epoch 500 " in done.stdout
        assert successor.Extract(name=ALICE, epoch=500).key
        assert "closed" in refusal(Code.PERMISSION_DENIED, successor.Extract, name=ALICE, epoch=499)
        assert "dated after" in refusal(Code.PERMISSION_DENIED, leaver.Extract, name=ALICE)


def test_a_lost_laptop_is_barred_and_its_owner_is_not(deployment, eng):
    laptop = deployment.profile(ALICE)
    api = eng.api(laptop)
    assert api.Extract(name=ALICE).key
    deployment.operate("bar", laptop / "cert.pem", "--department=eng")
    assert "barred" in refusal(Code.UNAUTHENTICATED, api.Extract, name=ALICE)
    assert eng.api(deployment.profile(ALICE)).Extract(name=ALICE).key
