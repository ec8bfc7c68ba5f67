"""How a target is declared, and what all of them need."""

import math
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

TESTS = Path(__file__).parents[1]
FIXTURES = TESTS / "fixtures"
_FOLDER = tempfile.TemporaryDirectory(prefix="fastnlg-fuzz-")


class Target(NamedTuple):
    use: Callable  # Of the bytes. It accepts every seed.
    seeds: Callable
    mutate: Callable | None  # Of the bytes and a Random, where changing single bytes gets nowhere.

    def run(self, data):
        with warnings.catch_warnings(), suppress(ValueError):
            warnings.simplefilter("ignore")
            self.use(data)


TARGETS = {}


def target(seeds, mutate=None):
    def register(use):
        TARGETS[use.__name__] = Target(use, seeds, mutate)
        return use

    return register


def as_file(data, name="input"):
    """The last file of that name may still be mapped, so it is not written over."""
    path = Path(_FOLDER.name, name)
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    return path


def in_pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def outcome(function, *arguments):
    """The result, or None for a refusal: for checking that two ways agree."""
    with suppress(ValueError):
        return function(*arguments)


def assert_finite(*values):
    assert all(map(math.isfinite, values)), values
