"""Uses what release 0.2.0 added to the Python API. If this breaks, mend the SDK instead."""

import contextlib
import io
import sys
from pathlib import Path

from latte import (
    BadInputError,
    Client,
    RecordOpener,
    RecordSealer,
    RewrapResult,
    Sender,
    SenderKey,
    SignatureInfo,
    inspect,
)

realm, fingerprint, _, _, bob, folder = sys.argv[1:]
for sender in (
    Sender.from_realm_file(realm, fingerprint=fingerprint, profile=bob),
    Sender.from_realm_pem(Path(realm).read_text(), fingerprint=fingerprint, profile=bob),
    Sender.from_profile(bob, fingerprint=fingerprint),
):
    assert sender.realm.fingerprint == fingerprint
assert Client.bootstrap("", "", bob, password="unused").realm.fingerprint == fingerprint
assert Client(bob, refresh_interval=0).realm.fingerprint == fingerprint
assert Client(bob).extract(counter=0).info.counter == Client(bob).realm.directory_serial == 0
alone = Sender.combine([sender], threshold=1).encrypt("bob@example.com", b"")
assert (inspect(alone).threshold, inspect(alone).threshold_realms) == (0, [])
with contextlib.suppress(BadInputError):
    Client(bob).add_partner(realm, fingerprint=fingerprint, ca=None, certificate=None, key=None)
with contextlib.suppress(BadInputError):
    Client(bob).remove_partner("nobody")
assert Client(bob).list_partners() == []

alice, file = Client(), Path(folder, "file.age")
encrypted = alice.sender().encrypt("alice@example.com", b"hello")
with file.open("wb") as sink:
    again = alice.rewrap(encrypted, to=None, name="", recovery_reason="")
    alice.rewrap_file(io.BytesIO(again), sink, to=None, name="", recovery_reason="")
assert alice.rewrap_in_place(
    [file], to="bob@example.com", name="", recovery_reason="", dry_run=False, progress=max
) == [RewrapResult(path=str(file), outcome="rewrapped", error=None, notes=[])]
assert Client(bob).decrypt(file.read_bytes()) == b"hello"
assert Client(bob).realm.ancestors == []
assert Client(bob).realm.stanza_version == 2

key, seen = alice.sender_key(name=""), []
signed = alice.sender().encrypt(key.name, b"hello", hide_recipients=True, sign_with=key)
assert inspect(signed).is_signed and len(inspect(signed).hidden_recipients) == 1
assert alice.decrypt(signed, signed_by=key.name, on_signed=seen.append) == b"hello"
alice.decrypt_file(io.BytesIO(signed), io.BytesIO(), signed_by=key.name, on_signed=seen.append)
alice.sender().encrypt_file(
    key.name, io.BytesIO(), io.BytesIO(), hide_recipients=True, sign_with=key
)
assert isinstance(key, SenderKey) and isinstance(seen[0], SignatureInfo)
assert (seen[0].name, seen[0].realm, seen[0].holder) == (key.name, fingerprint, "alice@example.com")
assert seen[0].signed_at < key.expires_at and seen[0].signing_key

keys = {}
sealer = RecordSealer(
    alice.sender(), to=key.name, save=keys.__setitem__, sign_with=alice.sender_key
)
opener = RecordOpener(
    load=keys.get, profile=None, signed_by=key.name, cached_keys=1, timeout=30, store_keys=True
)
assert opener.open(record=sealer.seal(plaintext=b"hello", context="a"), context=b"a") == b"hello"
print("done")
