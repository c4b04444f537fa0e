"""Our Falcon and PQClean's accept each other's signatures."""

import importlib
import re
import subprocess

import pytest


@pytest.fixture(params=[512, 1024])
def degree(request):
    return request.param


@pytest.fixture
def outside(degree):
    return importlib.import_module(f"pqcrypto.sign.falcon_padded_{degree}")


def our_examples(degree, count):
    """Tuples of secret key, public key, message and signature."""
    command = ["tests/core/schemes/signature/sign_examples", f"falcon-{degree}", str(count)]
    printed = subprocess.check_output(command, text=True)
    found = re.findall(r"sk = (\w+)\npk = (\w+)\nmsg = (\w+)\nsig = (\w+)", printed)
    assert len(found) == count
    return [tuple(map(bytes.fromhex, example)) for example in found]


def nist_case(public_key, message, signature):
    salt, short = signature[1:41], bytes([signature[0] - 0x10]) + signature[41:].rstrip(b"\0")
    signed = len(short).to_bytes(2) + salt + message + short
    return f"count = 0\npk = {public_key.hex()}\nsm = {signed.hex().upper()}\n\n"


def falcon_open(text):
    return subprocess.run(["tests/tools/falcon_open"], input=text.encode(), capture_output=True)


def verdicts(text):
    done = falcon_open(text)
    assert done.returncode == 0
    return done.stdout.decode().split()


def test_it_verifies_our_signatures(outside, degree):
    for _, public_key, message, signature in our_examples(degree, 100):
        assert outside.verify(public_key, message, signature)
        assert not outside.verify(public_key, message + b"!", signature)


def test_it_signs_with_our_secret_keys(outside, degree):
    for secret_key, public_key, message, _ in our_examples(degree, 20):
        assert outside.verify(public_key, message, outside.sign(secret_key, message))


def test_we_verify_its_signatures(outside):
    public_key, secret_key = outside.generate_keypair()
    cases = ""
    for message in (bytes(size) for size in range(100)):
        signature = outside.sign(secret_key, message)
        cases += nist_case(public_key, message, signature)
        cases += nist_case(public_key, message + b"!", signature)
    assert verdicts(cases) == ["ok", "bad"] * 100


def test_falcon_open_judges_each_case_on_its_own():
    good = nist_case(*our_examples(512, 1)[0][1:])
    count, pk, sm = good.splitlines()[:3]
    broken = [[count, sm], [count, pk], [count, pk, sm + "0"], [count, pk, "sm = zz"]]
    text = good + "".join("\n".join(lines) + "\n" for lines in broken) + good.rstrip()
    expected = ["ok", "bad", "bad", "bad", "bad", "ok"]
    assert verdicts(text) == expected
    assert verdicts("\ufeff# n = 512\r\n" + text.replace("\n", " \r\n")) == expected


def test_falcon_open_refuses_input_without_cases():
    done = falcon_open("# nothing\n")
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"usage" in done.stderr
