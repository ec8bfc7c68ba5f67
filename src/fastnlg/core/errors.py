"""The library's own exception and warning."""

import os
import sys
import warnings

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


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


def warn(message: str) -> None:
    """Give an InputWarning that points at the user's line, however deep the call."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
