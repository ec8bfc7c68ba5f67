"""What the models that are read from installed word lists share."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from fastnlg.base.errors import FormatError
from fastnlg.base.signature import Described
from fastnlg.io.files import FilePath

Native = TypeVar("Native")
Self = TypeVar("Self", bound="Lexicon[Any]")


@dataclass(frozen=True)
class Lexicon(Described, ABC, Generic[Native]):
    """Data that is read at first use, and once in a process.

    Only the path is pickled, so a worker reads its own copy.
    """

    path: FilePath | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike | None):
            raise TypeError(f"{self.path!r} is neither a {type(self).__name__} nor a path to one")
        if self.path is not None:
            object.__setattr__(self, "path", os.path.abspath(os.path.expanduser(self.path)))

    @classmethod
    def of(cls: type[Self], value: Self | FilePath | None) -> Self:
        """The model that a metric's option stands for."""
        return cls(value) if not isinstance(value, cls) else value  # type: ignore[arg-type]

    @property
    def native(self) -> Native:
        return self._loaded[0]

    @property
    def signature(self) -> str:
        """Names the data by a hash of its contents, wherever it lies."""
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple[Native, str]:
        files = tuple(self._files())
        stamps = tuple((status.st_mtime_ns, status.st_size) for status in map(os.stat, files))
        return _read_once(type(self)._read, files, stamps)  # type: ignore[no-any-return]  # noqa: SLF001

    @abstractmethod
    def _files(self) -> list[Path]:
        """Where the data is. If nowhere, an error that says how to install it."""

    @staticmethod
    @abstractmethod
    def _read(*files: Path) -> tuple[Native, str]:
        """The model and its signature."""


@lru_cache(maxsize=8)
def _read_once(read: Any, files: tuple[Path, ...], stamps: object) -> Any:
    """The stamps only make a file that has changed be read again."""
    return read(*files)


def read_members(archive: Path, names: list[str]) -> list[bytes]:
    """The files of a zip archive whose paths end in `names`."""
    import zlib
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(archive) as opened:
            members = sorted(opened.namelist(), key=len)
            found = {n: [m for m in members if f"/{m}".endswith(f"/{n}")] for n in names}
            if missing := [name for name in names if not found[name]]:
                raise FormatError(f"{archive} lacks {missing[0]}; check that it is the right file")
            return [opened.read(found[name][0]) for name in names]
    except (BadZipFile, EOFError, zlib.error) as error:
        raise FormatError(f"{archive} is not a whole zip file ({error}); copy it again") from error
