"""What a drop-in does where its original silently scores the wrong data."""

from fastnlg.core.errors import warn
from fastnlg.core.settings import check_flag

_strict = True


def set_strict(strict: bool) -> None:
    global _strict
    check_flag("strict", strict)
    _strict = strict


def refuse(kind: type[Exception], message: str) -> None:
    """Raise, or else warn and return so that the caller goes on as the original would."""
    if _strict:
        raise kind(f"{message}. fastnlg.compat.install(strict=False) gives the original's number")
    warn(message)
