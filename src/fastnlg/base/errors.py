"""The library's own exceptions and warning, and the escaping of text for a terminal."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep

# Control characters, line separators, overrides of the writing direction, and lone surrogates.
_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"

_given: ContextVar[set[str] | None] = ContextVar("warnings_given", default=None)


def printable(text: str) -> str:
    r"""The text with an escape in place of each character that a terminal would act on.

    >>> print(printable("marée\x1b[2J\n"))
    marée\x1b[2J\n
    """
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text)


class FormatError(ValueError):
    """A file is damaged, or is not what it was given as."""

    def __str__(self) -> str:
        return printable(super().__str__())


class RowError(ValueError):
    """One row of a column cannot be scored. Whoever cut the batch can say where the row lies."""

    def __init__(self, column: str, row: int, problem: str) -> None:
        super().__init__(column, row, problem)
        self.column, self.row, self.problem = column, row, problem

    def __str__(self) -> str:
        return printable(f"{self.column}[{self.row}] {self.problem}")


class InputWarning(UserWarning):
    """The input is legal, but the score may not mean what was intended."""


@contextmanager
def warning_once(given: set[str]) -> Iterator[None]:
    """Within it, a warning is dropped if `given` has it, whatever its numbers, and else added."""
    token = _given.set(given)
    try:
        yield
    finally:
        _given.reset(token)


def warn(message: str, *, escape: bool = True) -> None:
    """Give an InputWarning that points at the user's line, however deep the call.

    Only a message that holds none of the user's text may do without `escape`.
    """
    if (given := _given.get()) is not None:
        kind = re.sub(r"\b\d[\d,.]*", "", message)
        if kind in given:
            return
        given.add(kind)
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(printable(message) if escape else message, InputWarning, stacklevel=level)
