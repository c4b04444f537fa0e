"""A second verifier, in plain integers, from the paper and docs/formats/signatures.md alone."""

import hashlib
import re
import subprocess
from typing import NamedTuple

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


class Set(NamedTuple):
    n: int
    q: int
    tau: int
    d: int
    response: list
    hint: list

    @property
    def name(self):
        return f"ntru+sign-{self.n}"


SETS = [
    Set(512, 3329, 20, 7, [1794, 983, 158, 7, 1, 1, 1], [1710, 991, 189, 11, 1, 1]),
    Set(1024, 7681, 36, 8, [1948, 957, 110, 3, 1, 1, 1, 1], [1842, 978, 141, 5, 1, 1, 1]),
]


def labelled_hash(purpose, *fields):
    fields = (f"latte/v1/ntru+sign/{purpose}".encode(), *fields)
    return hashlib.sha512(b"".join(len(field).to_bytes(8) + field for field in fields)).digest()


def signed_fields(data, bits):
    number = int.from_bytes(data, "little")
    fields = np.array([number >> at & (2**bits - 1) for at in range(0, 8 * len(data), bits)])
    return fields - (fields >> (bits - 1) << bits)


def product(a, b):
    whole = np.append(np.convolve(a, b), 0)
    return whole[: len(a)] - whole[len(a) :]


def rans_decode(stream, tables, count):
    state, rest = int.from_bytes(stream[:4]), iter(stream[4:])
    for table in tables:
        slots = [s for s in range(1 - len(table), len(table)) for _ in range(table[abs(s)])]
        symbols = []
        for _ in range(count):
            symbols.append(symbol := slots[state % 4096])
            state = state // 4096 * table[abs(symbol)] + state % 4096 - slots.index(symbol)
            while state < 2**23:
                state = state * 256 + next(rest)
        yield np.array(symbols)
    assert state == 2**23 and not any(rest)


def challenge(s, seed):
    key = labelled_hash("challenge", seed)
    cipher = Cipher(algorithms.AES(key[:32]), modes.CTR(key[32:44] + bytes(4))).encryptor()
    c = np.zeros(s.n, dtype=int)
    for last in range(s.n - s.tau, s.n):
        position = int.from_bytes(cipher.update(bytes(8)), "little") * (last + 1) >> 64
        c[last if c[position] else position] = 1
    return c


def hash_matches(s, public_key, message, signature):
    low_end = 32 + s.n * s.d // 8
    high, hint = rans_decode(signature[low_end:], [s.response, s.hint], s.n)
    z1 = high * 2**s.d + signed_fields(signature[32:low_end], s.d)
    a = signed_fields(public_key, s.q.bit_length())
    v = (product(a, z1) + challenge(s, signature[:32]) * pow(2, -1, s.q)) % s.q
    w = (((v + 2 ** (s.d - 1)) >> s.d) + hint) % (s.q >> s.d)
    packed = sum(int(x) << 5 * i for i, x in enumerate(w)).to_bytes(5 * s.n // 8, "little")
    digest = labelled_hash("message", s.name.encode(), public_key, message)
    return labelled_hash("commitment", digest, packed)[:32] == signature[:32]


@pytest.mark.parametrize("s", SETS, ids=lambda s: s.name)
def test_keys_and_signatures_follow_the_page(s):
    command = ["tests/core/schemes/signature/sign_examples", s.name, "10"]
    examples = re.findall(r"(?:sk|pk|msg|sig) = (\w+)", subprocess.check_output(command, text=True))
    assert len(examples) == 40
    for at in range(0, 40, 4):
        secret_key, public_key, message, signature = map(bytes.fromhex, examples[at : at + 4])
        f, g = np.split(signed_fields(secret_key, 2), 2)
        half = (product(signed_fields(public_key, s.q.bit_length()), g) - f) % s.q
        assert list(half) == [pow(2, -1, s.q)] + [0] * (s.n - 1)
        assert hash_matches(s, public_key, message, signature)
        assert not hash_matches(s, public_key, message + b"!", signature)
