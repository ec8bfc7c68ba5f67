"""The library's own exception and warning."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep

_given: ContextVar[set[str] | None] = ContextVar("warnings_given", default=None)


class FormatError(ValueError):
    """A file is damaged, or is not what it was given as."""


class RowError(ValueError):
    """One row of a column cannot be scored. Whoever cut the batch can say where the row lies."""

    def __init__(self, column: str, row: int, problem: str) -> None:
        super().__init__(column, row, problem)
        self.column, self.row, self.problem = column, row, problem

    def __str__(self) -> str:
        return f"{self.column}[{self.row}] {self.problem}"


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


def warn(message: str) -> None:
    """Give an InputWarning that points at the user's line, however deep the call."""
    if (given := _given.get()) is not None:
        kind = re.sub(r"\b\d[\d,.]*", "", message)
        if kind in given:
            return
        given.add(kind)
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
