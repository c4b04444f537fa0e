"""Encrypting to names. It needs only the realm file: no network and no certificate."""

from collections.abc import Iterable

from latte import _native
from latte._types import Data, Path, Reader, Writer, native_number, native_path, native_pem
from latte.info import RealmInfo, _realm_info


def _names(to: str | Iterable[str]) -> list[str]:
    return [to] if isinstance(to, str) else list(to)


class Sender:
    """Encrypts under the realm file that it was made from. Immutable and thread-safe.

    Make one with a `from_` method or `Client.sender`. Trust in the realm comes from where you got
    its file, or from comparing `realm.fingerprint` with one that you know.
    """

    def __init__(self, native: _native.Sender) -> None:
        self._native = native

    @classmethod
    def from_realm_file(cls, path: Path) -> "Sender":
        return cls(_native.Sender.from_realm_file(native_path(path)))

    @classmethod
    def from_realm_pem(cls, pem: str | Data) -> "Sender":
        return cls(_native.Sender.from_realm_pem(native_pem(pem)))

    @classmethod
    def from_profile(cls, profile: Path | None = None) -> "Sender":
        """By default the profile is $LATTE_HOME, or else ~/.config/latte."""
        return cls(_native.Sender.from_profile(native_path(profile)))

    @property
    def realm(self) -> RealmInfo:
        return _realm_info(self._native.realm())

    def resolve(self, name: str) -> str:
        """The canonical "department/user" for a name as typed, such as "Alice@Example.com"."""
        return self._native.resolve(name)

    def encrypt(
        self, to: str | Iterable[str], data: Data, *, armor: bool = False, epoch: int | None = None
    ) -> bytes:
        """An age file for one or more names. A later `epoch` keeps it shut until that begins."""
        return self._native.encrypt(_names(to), data, armor, native_number("epoch", epoch))

    def encrypt_file(
        self,
        to: str | Iterable[str],
        source: Reader,
        sink: Writer,
        *,
        armor: bool = False,
        epoch: int | None = None,
    ) -> None:
        """Like `encrypt`, from one binary file object to another, in constant memory."""
        self._native.encrypt_file(_names(to), source, sink, armor, native_number("epoch", epoch))
