"""The library's own exception and warning."""

import os
import sys
import warnings

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class FormatError(ValueError):
    """A file is damaged, or is not what it was given as."""


class InputWarning(UserWarning):
    """The input is legal, but the score may not mean what was intended."""


def warn(message: str) -> None:
    """Give an InputWarning that points at the user's line, however deep the call."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
