"""A second implementation of docs/formats/lattice.md, which must open the golden ciphertexts."""

import hashlib
import math
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

# n, q, level, bits of a key's coefficient
SETS = {
    "latte-1": (1024, 2**24 - 2**14 + 1, 1, 18),
    "latte-2": (2048, 2**25 - 2**12 + 1, 1, 18),
    "latte-3": (1024, 2**36 - 2**20 + 1, 2, 30),
    "latte-4": (2048, 2**38 - 2**26 + 1, 2, 31),
}
REALM = bytes([7] * 32)
PATH = [(1, b"eng", 1), (2, b"alice@example.com", 2900)]


def labelled_hash(label, *fields):
    fields = [f.to_bytes(8) if isinstance(f, int) else f for f in (label.encode(), *fields)]
    return hashlib.sha512(b"".join(len(f).to_bytes(8) + f for f in fields)).digest()


def stream(digest):
    cipher = Cipher(algorithms.AES(digest[:32]), modes.CTR(digest[32:44] + bytes(4))).encryptor()
    return lambda size: cipher.update(bytes(size))


def unpack(data, n, bits):
    number = int.from_bytes(data, "little")
    fields = [(number >> bits * i) % 2**bits for i in range(len(data) * 8 // bits)]
    return [fields[i : i + n] for i in range(0, len(fields), n)]


class Ring:
    def __init__(self, n, q):
        self.n, self.q, self.bits = n, q, q.bit_length()
        non_residue = next(g for g in range(2, q) if pow(g, (q - 1) // 2, q) != 1)
        self.psi = pow(non_residue, (q - 1) // (2 * n), q)
        self.reverse = [int(f"{j:0{int(math.log2(n))}b}"[::-1], 2) for j in range(n)]

    def dft(self, a, root):
        if len(a) == 1:
            return a
        even, odd = (self.dft(a[k::2], root * root % self.q) for k in (0, 1))
        return [
            (e + pow(root, j, self.q) * o) % self.q
            for j, (e, o) in enumerate(zip(even * 2, odd * 2, strict=True))
        ]

    def ntt(self, a):
        values = self.dft([x * pow(self.psi, i, self.q) for i, x in enumerate(a)], self.psi**2)
        return [values[j] for j in self.reverse]

    def coefficients(self, values):
        a = self.dft([values[j] for j in self.reverse], pow(self.psi, -2, self.q))
        return [
            x * pow(self.psi, -i, self.q) * pow(self.n, -1, self.q) % self.q
            for i, x in enumerate(a)
        ]

    def dot(self, left, right):
        pairs = list(zip(left, right, strict=True))
        return [sum(a[i] * b[i] for a, b in pairs) % self.q for i in range(self.n)]

    def uniform(self, read):
        values = []
        while len(values) < self.n:
            candidate = int.from_bytes(read((self.bits + 7) // 8), "little") % 2**self.bits
            values += [candidate] if candidate < self.q else []
        return values

    def noise(self, read):
        data = read(2 * self.n)
        return [a.bit_count() - b.bit_count() for a, b in zip(data[::2], data[1::2], strict=True)]


@pytest.mark.parametrize("name", SETS)
def test_the_documented_format_opens_the_golden_ciphertext(name):
    n, q, level, key_bits = SETS[name]
    ring, u, ones = Ring(n, q), n // 256, [1] * n
    public, key, ciphertext = (
        (Path(__file__).parent / f"golden/{name}.{kind}").read_bytes()
        for kind in ("public", "key", "ciphertext")
    )
    h, b = unpack(public, n, ring.bits)
    row, identity = [h], [REALM]
    for part in PATH[-level:]:
        identity += part
        row.append(ring.uniform(stream(labelled_hash("latte/v1/identity", *identity))))

    assert key[0] == 1
    t = [
        ring.ntt([x - (x >> key_bits - 1 << key_bits) for x in p])
        for p in unpack(key[1:], n, key_bits)
    ]
    assert ring.dot(t, [ones, *row]) == b

    padded, c, rounded = ciphertext[:32], unpack(ciphertext[32:-n], n, ring.bits), ciphertext[-n:]
    mask = ring.coefficients(ring.dot(t[1:], c))
    v = [((q * x + 128) // 256 - m) % q for x, m in zip(rounded, mask, strict=True)]
    bits = [4 * sum(min(x, q - x) for x in v[u * i : u * i + u]) >= u * q for i in range(256)]
    seed = sum(bit << i for i, bit in enumerate(bits)).to_bytes(32, "little")
    pad = labelled_hash("latte/v1/pad", seed)[:32]
    assert bytes(x ^ y for x, y in zip(padded, pad, strict=True)) == bytes(range(32))

    key_digest = labelled_hash("latte/v1/public-key", name.encode(), public)[:32]
    recipient = labelled_hash("latte/v1/recipient", key_digest, *identity)[:32]
    coins = stream(labelled_hash("latte/v1/coins", recipient, seed, padded))
    e = ring.ntt(ring.noise(coins))
    assert [ring.dot([a, ones], [e, ring.ntt(ring.noise(coins))]) for a in row] == c
    last = zip(ring.coefficients(ring.dot([b], [e])), ring.noise(coins), strict=True)
    sums = [x + noise + bits[i // u] * (q - 1) // 2 for i, (x, noise) in enumerate(last)]
    assert bytes((512 * x + q) // (2 * q) % 256 for x in sums) == rounded
