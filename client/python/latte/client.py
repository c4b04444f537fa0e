"""Fetching keys and decrypting, as the holder of a profile."""

import math
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass

from latte import _native
from latte._types import Data, Path, Reader, Writer, native_number, native_path, native_pem
from latte.errors import BadInputError, LatteError
from latte.info import CallerInfo, KeyInfo, RealmInfo, UserKey, _realm_info, _user_key
from latte.sender import Sender


@dataclass(frozen=True)
class KeyRequest:
    """By default, the certificate holder's own key for the current epoch and generation.

    A `recovery_reason` asks under the recovery role, and goes into the audit log.
    """

    name: str = ""
    epoch: int | None = None
    generation: int | None = None
    recovery_reason: str = ""

    def __post_init__(self) -> None:
        native_number("epoch", self.epoch)
        native_number("generation", self.generation)


def _milliseconds(timeout: float) -> int:
    if not 0 < timeout < 2**32:
        raise BadInputError(f"the timeout {timeout} is out of range")
    return math.ceil(timeout * 1000)


class Client:
    """A profile: a folder with ca.pem, cert.pem, key.pem and realm.pem. Thread-safe.

    It connects when first needed, retries, fails over between replicas, and picks up a renewed
    certificate and a newer realm file by itself. With `multiprocessing`, use "spawn": a process
    that has connected cannot be forked.
    """

    def __init__(
        self, profile: Path | None = None, *, timeout: float = 30, store_keys: bool = True
    ) -> None:
        """Opens `profile`, by default $LATTE_HOME or else ~/.config/latte.

        `timeout` is the seconds that one call may wait for servers. Without `store_keys`, fetched
        keys stay in memory only.
        """
        self._native = _native.Client.open(native_path(profile), _milliseconds(timeout), store_keys)

    @classmethod
    def bootstrap(
        cls,
        server: str,
        fingerprint: str,
        profile: Path | None = None,
        *,
        ca: Path | None = None,
        certificate: Path | None = None,
        key: Path | None = None,
        timeout: float = 30,
    ) -> "Client":
        """Pins the realm with this fingerprint in a profile, and copies the TLS files given."""
        paths = native_path(ca), native_path(certificate), native_path(key), native_path(profile)
        _native.Client.bootstrap(server, fingerprint, *paths, _milliseconds(timeout))
        return cls(profile, timeout=timeout)

    def decrypt(self, encrypted: Data, *, name: str = "", recovery_reason: str = "") -> bytes:
        """Fetches the key unless it is cached. `name` picks one of the file's recipients."""
        return self._native.decrypt(encrypted, name, recovery_reason)

    def decrypt_file(
        self, source: Reader, sink: Writer, *, name: str = "", recovery_reason: str = ""
    ) -> None:
        """Like `decrypt`, in constant memory. After an exception, discard what was written."""
        self._native.decrypt_file(source, sink, name, recovery_reason)

    def extract(
        self,
        name: str = "",
        *,
        epoch: int | None = None,
        generation: int | None = None,
        recovery_reason: str = "",
    ) -> UserKey:
        """Always asks a key manager, then verifies and caches the key. See `KeyRequest`."""
        request = KeyRequest(name, epoch, generation, recovery_reason)
        return _user_key(self._native.extract(astuple(request)))

    def extract_batch(self, requests: Iterable[KeyRequest]) -> list[UserKey | LatteError]:
        """A key or an error for each of up to 4,096 requests, in order."""
        results = self._native.extract_batch([astuple(request) for request in requests])
        return [each if isinstance(each, LatteError) else _user_key(each) for each in results]

    def list_keys(self) -> list[KeyInfo]:
        """The keys in the profile's cache."""
        return [KeyInfo(*key) for key in self._native.list_keys()]

    def prune_keys(self, remove: Callable[[KeyInfo], bool]) -> list[KeyInfo]:
        """Removes the cached keys that `remove` picks, and returns them."""
        doomed = [astuple(key) for key in self.list_keys() if remove(key)]
        return [KeyInfo(*key) for key in self._native.remove_keys(doomed)]

    def whoami(self) -> list[CallerInfo]:
        """Asks the managers of the certificate's mail domains, or all if there is none."""
        return [CallerInfo(*caller) for caller in self._native.whoami()]

    def sender(self) -> Sender:
        """Encrypts under the newest realm file that the profile has now."""
        return Sender(self._native.sender())

    @property
    def realm(self) -> RealmInfo:
        return self.sender().realm

    def refresh_realm(self) -> RealmInfo:
        """Asks the key managers for their realm files, and keeps the newest."""
        return _realm_info(self._native.refresh_realm())

    def install_realm(self, pem: str | Data) -> RealmInfo:
        """Takes a realm file that came another way. Refuses another realm's, and a rollback."""
        return _realm_info(self._native.install_realm(native_pem(pem)))
