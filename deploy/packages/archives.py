"""Archive formats. The same files always give the same bytes."""

import base64
import gzip
import hashlib
import io
import tarfile
import zipfile
from pathlib import Path

# 1980-01-02: zip cannot store an earlier year.
TIMESTAMP = 315619200


def plain_mode(mode: int) -> int:
    return 0o755 if mode & 0o100 else 0o644


def tar_gz(folder: Path, name: str) -> bytes:
    """The folder, called `name` in the archive."""

    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.mode = plain_mode(member.mode)
        member.uid = member.gid = 0
        member.uname = member.gname = "root"
        member.mtime = TIMESTAMP
        return member

    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(folder, name, filter=anonymous)
    return gzip.compress(plain.getbuffer(), compresslevel=6, mtime=0)


def ar(members: dict[str, bytes]) -> bytes:
    """The container of a .deb."""
    archive = b"!<arch>\n"
    for name, data in members.items():
        header = f"{name:<16}{TIMESTAMP:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n"
        archive += header.encode() + data + b"\n" * (len(data) % 2)
    return archive


def wheel(folder: Path, record: str) -> bytes:
    """The folder's files, and their list at the path `record`."""
    archive, lines = io.BytesIO(), []
    with zipfile.ZipFile(archive, "w") as zipped:

        def add(name: str, data: bytes, mode: int) -> None:
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100000 | mode) << 16
            zipped.writestr(member, data, zipfile.ZIP_DEFLATED)

        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            name, data = str(path.relative_to(folder)), path.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
            lines.append(f"{name},sha256={digest.decode()},{len(data)}\n")
            add(name, data, plain_mode(path.stat().st_mode))
        add(record, "".join([*lines, f"{record},,\n"]).encode(), 0o644)
    return archive.getvalue()
