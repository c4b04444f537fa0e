"""Files that the first release wrote. Every later one must open them."""

import base64
import hashlib
import shutil
from pathlib import Path

import pytest
from harness import latte
from harness.api import compile_proto
from support import ALICE, as_json

GOLDEN = Path(__file__).parent / "golden"
FINGERPRINT = "c3cc210bd2ab4cb3ff5033be2636d5f205bfe6238c6a46dc0ba3574d6f2a7931"
KEY_ID = f"{FINGERPRINT} {ALICE} 1798183918815 2973"


def h32(*fields):
    """As docs/formats describes it."""
    fields = [f.to_bytes(8) if isinstance(f, int) else f for f in fields]
    fields = [f.encode() if isinstance(f, str) else f for f in fields]
    return hashlib.sha512(b"".join(len(f).to_bytes(8) + f for f in fields)).hexdigest()[:64]


# The last is for a root's user, in an earlier realm of latte-1 that the profile remembers.
@pytest.mark.parametrize("name", ["message.age", "message.armored.age", "earlier-realm.age"])
def test_the_cached_key_opens_the_file(tmp_path, name):
    profile = shutil.copytree(GOLDEN / "profile", tmp_path / "profile")
    assert latte("decrypt", GOLDEN / name, profile=profile).stdout == "A golden file.\n"


def test_the_fingerprint_is_as_documented():
    realm_file, messages = GOLDEN / "profile/realm.pem", compile_proto("realm")
    stored = base64.b64decode(realm_file.read_text().split("-----")[2])
    body = messages.RealmBody.FromString(messages.SignedRealm.FromString(stored).body)
    fixed = [body.name, body.parameter_set, body.public_key, body.epoch_seconds]
    fixed += [body.signature_scheme, body.verification_key]
    assert h32("latte/v1/realm-fingerprint", *fixed) == FINGERPRINT
    assert as_json("realm", "show", "--realm", realm_file)["fingerprint"] == FINGERPRINT


def test_the_stanza_and_the_cache_name_the_key_as_documented():
    assert (GOLDEN / "message.age").read_bytes().split(b"\n")[1] == f"-> latte/v1 {KEY_ID}".encode()
    cached = GOLDEN / f"profile/keys/{h32('latte/v1/key-cache', KEY_ID)}.key"
    assert cached.read_bytes().startswith(f"latte-key/v1 {KEY_ID}\n".encode())
