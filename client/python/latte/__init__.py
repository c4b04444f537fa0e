"""Post-quantum encryption to names. Every call releases the GIL while it works.

>>> encrypted = Sender.from_realm_file("realm.pem").encrypt("alice@example.com", b"hello")
>>> Client().decrypt(encrypted)
b'hello'
"""

from latte._native import VERSION as __version__
from latte.client import Client, KeyRequest
from latte.errors import (
    BadInputError,
    DamagedError,
    DeniedError,
    LatteError,
    LatteWarning,
    TooEarlyError,
    UnavailableError,
)
from latte.info import CallerInfo, FileInfo, KeyInfo, ManagerInfo, RealmInfo, UserKey, inspect
from latte.sender import Sender

__all__ = [
    "BadInputError",
    "CallerInfo",
    "Client",
    "DamagedError",
    "DeniedError",
    "FileInfo",
    "KeyInfo",
    "KeyRequest",
    "LatteError",
    "LatteWarning",
    "ManagerInfo",
    "RealmInfo",
    "Sender",
    "TooEarlyError",
    "UnavailableError",
    "UserKey",
    "__version__",
    "inspect",
]
