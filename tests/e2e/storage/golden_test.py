"""Files of version 1 must open for good: in the product, and by docs/formats alone.

golden/ has a throwaway root that began with 2 of 3 shares, issued two keys to Alice, revoked Bob,
archived its log, issued one more key, made a backup and was rekeyed to a key file.
"""

import shutil
import sqlite3
from pathlib import Path

import pytest
from formats import h, open_secrets, unwrap
from harness import Code, refusal
from steps import ALICE, BOB, SHARES

GOLDEN = Path(__file__).parent / "golden"
SHARE_LINES = (GOLDEN / "shares.txt").read_text().splitlines()


@pytest.fixture
def root(deployment):
    server = deployment.server()
    for name in ("store.db", "sealing.key"):
        shutil.copyfile(GOLDEN / name, server.folder / name)
    return server


def assert_serves_alice_and_not_bob(deployment, server):
    assert server.api(deployment.profile(ALICE)).Extract(name=ALICE).key
    bob = server.api(deployment.profile(BOB))
    assert "revoked" in refusal(Code.PERMISSION_DENIED, bob.Extract, name=BOB)


def test_the_store_and_its_key_file_open(deployment, root):
    assert_serves_alice_and_not_bob(deployment, root.start())


def test_the_audit_log_verifies_and_exports_as_it_did(root):
    archive = ["--archive", GOLDEN / "archive"]
    root.local("audit", "verify", *archive, "--checkpoint", GOLDEN / "checkpoint.pem")
    assert root.local("audit", "export", *archive).stdout == (GOLDEN / "export.jsonl").read_text()


def test_the_backup_and_its_shares_open(deployment):
    server, shares = deployment.server(custody=SHARES), "\n".join(SHARE_LINES[1:])
    server.local("restore", GOLDEN / "backup", "--lose-later-changes", input=shares)
    assert server.start("live").api(deployment.operator).Unseal().threshold == 2
    for share in SHARE_LINES[:2]:
        server.api(deployment.operator).Unseal(share=share.encode())
    assert_serves_alice_and_not_bob(deployment, server)


def sized(data):
    while data:
        size = int.from_bytes(data[:4])
        yield data[4 : 4 + size]
        data = data[4 + size :]


def frames(name):
    _, data = (GOLDEN / name).read_bytes().split(b"\n", 1)
    return [(frame[:1], *sized(frame[1:])) for frame in sized(data)]


def select(query):
    return (
        sqlite3.connect(f"file:{GOLDEN}/store.db?immutable=1", uri=True).execute(query).fetchall()
    )


def test_secrets_are_sealed_as_documented():
    secrets = open_secrets(GOLDEN / "sealing.key", select)
    assert set(secrets) == {b"basis/0", b"audit-key/0", b"realm-signing-key"}


def times(a, b):
    return times(a << 1 ^ (0x11B if a & 0x80 else 0), b >> 1) ^ (a if b & 1 else 0) if b else 0


def test_shares_are_as_documented():
    header, ys = frames("backup")[0][1], {}
    for line in SHARE_LINES:
        _, _, _, number, digits = line.split("-", 4)
        x, body = int(number), bytes.fromhex(digits.replace("-", ""))
        ys[x] = body[4:36]
        assert body[36:] == h("latte/v1/share-check", x, body[:36])[:4]
        assert header[20:][32 * (x - 1) : 32 * x] == h(
            "latte/v1/share-digest", header[2:18], x, ys[x]
        )
    # On a line, 1 + 2 + 3 = 0 gives y1 + y2 + y3 = y0, and y2 = y0 + 2 (y1 + y0).
    guard = bytes(a ^ b ^ c for a, b, c in zip(*ys.values(), strict=True))
    assert ys[2] == bytes(y0 ^ times(y1 ^ y0, 2) for y0, y1 in zip(guard, ys[1], strict=True))
    assert len(unwrap(guard, header)) == 32


def test_the_chain_is_as_documented():
    first, *archived, last = frames("archive")
    assert first == (b"S", b"")
    assert [last[1:]] == select("SELECT value FROM entries WHERE kind = 6")
    rows = [(chain, int.from_bytes(n), body, link) for _, chain, n, body, link in archived]
    rows += select("SELECT * FROM audit_records ORDER BY sequence")
    previous = b""
    for expected, (chain, sequence, body, link) in enumerate(rows, start=1):
        assert (sequence, link) == (
            expected,
            h("latte/v1/audit-link", chain, sequence, previous, body),
        )
        previous = link
    assert len(rows) > len(archived) > 0
