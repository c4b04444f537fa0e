"""docs/formats/custody.md, implemented from that page alone."""

import hashlib

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def h(label, *fields):
    fields = [f.to_bytes(8) if isinstance(f, int) else f for f in (label.encode(), *fields)]
    return hashlib.sha512(b"".join(len(f).to_bytes(8) + f for f in fields)).digest()[:32]


def unseal(key, associated, sealed):
    return AESGCM(key).decrypt(sealed[:12], sealed[12:], associated)


def unwrap(guard, header):
    return unseal(guard, h("latte/v1/custody-header", header[:-60]), header[-60:])


def read_key_file(path):
    return bytes.fromhex(path.read_text().splitlines()[1])


def open_secrets(key_file, select):
    """Each secret of a store by name. `select` runs a query on it."""
    ((header,),) = select("SELECT value FROM entries WHERE kind = 4")
    key = h("latte/v1/secrets-key", unwrap(read_key_file(key_file), header))
    rows = select("SELECT name, value FROM entries WHERE kind = 5")
    assert all(sealed[0] == 1 for _, sealed in rows)
    return {name: unseal(key, name, sealed[1:]) for name, sealed in rows}
