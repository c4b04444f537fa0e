"""Plain descriptions of realms, keys, callers and encrypted files."""

import io
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any

from latte import _native
from latte._types import Data, Reader


@dataclass(frozen=True)
class ManagerInfo:
    """A key manager. The root's department is empty, and its generation 0."""

    department: str
    generation: int
    addresses: list[str]
    mail_domains: list[str]


@dataclass(frozen=True)
class RealmInfo:
    name: str
    fingerprint: str
    parameter_set: str
    signature_scheme: str
    serial: int
    epoch_length: timedelta
    expires_at: datetime
    managers: list[ManagerInfo]

    def epoch_at(self, time: datetime) -> int:
        return int(time.timestamp() // self.epoch_length.total_seconds())


@dataclass(frozen=True)
class KeyInfo:
    """Names one key: its realm's fingerprint, "department/user", generation and epoch."""

    realm: str
    name: str
    generation: int
    epoch: int


@dataclass(frozen=True)
class UserKey:
    """A verified key, and whether the profile now has it. Python cannot wipe `secret`."""

    info: KeyInfo
    stored: bool
    secret: bytes = field(repr=False)


@dataclass(frozen=True)
class CallerInfo:
    """How one key manager sees a certificate. `names` are those whose keys it may fetch."""

    department: str
    sans: list[str]
    roles: list[str]
    names: list[str]


@dataclass(frozen=True)
class FileInfo:
    """An encrypted file's header. `other_stanzas` are the types of its other age recipients."""

    armored: bool
    recipients: list[KeyInfo]
    other_stanzas: list[str]


def inspect(encrypted: Data | Reader) -> FileInfo:
    """Reads an encrypted file's header. Without a key, nothing in it can be authenticated."""
    armored, recipients, others = _native.inspect(
        io.BytesIO(encrypted) if isinstance(encrypted, Data) else encrypted
    )
    return FileInfo(armored, [KeyInfo(*key) for key in recipients], others)


def _realm_info(fields: tuple[Any, ...]) -> RealmInfo:
    name, fingerprint, parameter_set, scheme, serial, epoch_seconds, expiry, managers = fields
    return RealmInfo(
        name,
        fingerprint,
        parameter_set,
        scheme,
        serial,
        timedelta(seconds=epoch_seconds),
        datetime.fromtimestamp(expiry, timezone.utc),
        [ManagerInfo(*manager) for manager in managers],
    )


def _user_key(fields: tuple[Any, ...]) -> UserKey:
    info, stored, secret = fields
    return UserKey(KeyInfo(*info), stored, secret)
