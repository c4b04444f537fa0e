"""One exception class for each kind of error. Every message is fit to show a person."""


class LatteError(Exception):
    """The base of the others, and itself a full disk, a file from a newer release, or a fault."""


class BadInputError(LatteError, ValueError):
    """A bad name, epoch or path, or an expired realm file."""


class DeniedError(LatteError):
    """A key manager refused, or the file is for someone else or another realm."""


class TooEarlyError(LatteError):
    """The epoch has not begun. The message says when it will."""


class UnavailableError(LatteError):
    """No replica answered, or all are sealed or busy. A later try may work."""


class DamagedError(LatteError):
    """A file or key failed its checks."""


class LatteWarning(RuntimeWarning):
    """Trouble that did not stop a call, such as a key cache that cannot be written."""
