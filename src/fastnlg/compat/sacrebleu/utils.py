"""In place of `sacrebleu.utils`. All that concerns test sets is the original's."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import IO, Any

from fastnlg.compat.originals import fall_through, original

USERHOME = os.path.expanduser("~")
SACREBLEU_DIR = os.environ.get("SACREBLEU", os.path.join(USERHOME, ".sacrebleu"))

sacrelogger = logging.getLogger("sacrebleu")


def smart_open(file: str | os.PathLike[str], mode: str = "rt", encoding: str = "utf-8") -> IO[str]:
    """A text file, compressed if it is named .gz, in which only LF ends a line."""
    import gzip

    opener: Any = gzip.open if os.fspath(file).endswith(".gz") else open
    opened: IO[str] = opener(file, mode, encoding=encoding, newline="\n")
    return opened


def my_log(num: float) -> float:
    """The natural logarithm, with a finite stand-in at 0."""
    return math.log(num) if num else -9999999999


def sum_of_lists(lists: Sequence[Any]) -> Any:
    """The sum of each column, from the top. `sum` rounds in another way since Python 3.12."""
    if len(lists) == 1:
        return lists[0]
    return [reduce(add, column) for column in zip(*lists, strict=True)]


def download_file(
    source_path: str, dest_path: str, extract_to: str | None = None, expected_md5: str | None = None
) -> None:
    """The original's, reached late: its `dataset` and `utils` import each other."""
    utils = original("sacrebleu.utils", f"the download of {source_path} to {dest_path}")
    utils.download_file(source_path, dest_path, extract_to, expected_md5)


__getattr__ = fall_through(__name__)
