"""The pieces that a job over files is cut into: shards, and within them chunks."""

from __future__ import annotations

import errno
import os
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from fastnlg.base.errors import RowError
from fastnlg.io.files import CHUNK_BYTES, STANDARD_INPUT, FilePath, one_ahead, suffix_of
from fastnlg.io.outputs import LOCK_SUFFIX, PARTIAL_SUFFIX
from fastnlg.text.batches import Batch
from fastnlg.text.inputs import Corpus

TABLE_FORMATS = ("parquet", "jsonl", "csv", "tsv")
_OTHER_SUFFIXES = {"pq": "parquet", "json": "jsonl", "ndjson": "jsonl"}

# The names of a checkpoint's files, and of all that a running or stopped job keeps on disk.
PIECE_NAME = rf"[0-9a-f]{{32}}\.(totals|rows)({PARTIAL_SUFFIX})?"
_WORKING_SUFFIXES = (".totals", ".rows", ".partial", LOCK_SUFFIX)
_WORKING_NAME = rf"{PIECE_NAME}|.+{PARTIAL_SUFFIX}|.*{re.escape(LOCK_SUFFIX)}"

PathType = TypeVar("PathType", bound="str | os.PathLike[str]")


class ShardChunk(NamedTuple):
    """Rows to score. `labels` has the columns that go beside their scores in the output."""

    batch: Batch | Corpus
    labels: Mapping[str, Any]
    rows: Any  # The number of each in its file, from 1.
    records: Any = None  # For a filter, the rows themselves, as Records or as an Arrow table.


class Shard(Protocol):
    """Files that are read together. Its repr holds every setting that affects how."""

    @property
    def system(self) -> str:
        """Shards with one name here are one corpus."""

    @property
    def paths(self) -> tuple[str, ...]: ...

    def chunks(self, labelled: bool = False) -> Iterator[ShardChunk]: ...

    def explain(self, error: RowError, chunk: ShardChunk) -> str:
        """The error in terms of files and flags."""


def system_name(path: FilePath) -> str:
    return "stdin" if path == STANDARD_INPUT else os.fspath(path)


def system_names(paths: Sequence[FilePath]) -> list[str]:
    """A file that is given again, as in a test of a system against itself, gets a number."""
    seen: Counter[str] = Counter()
    names = []
    for name in map(system_name, paths):
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return names


def format_of(path: FilePath) -> str | None:
    """The kind of table that a file's suffix names."""
    suffix = suffix_of(os.path.normpath(path))[1:]
    return suffix if suffix in TABLE_FORMATS else _OTHER_SUFFIXES.get(suffix)


def is_stream(path: str) -> bool:
    """Whether a file can be read only once."""
    return path == STANDARD_INPUT or not os.path.isfile(path)


def expand(pattern: FilePath) -> list[str]:
    """The file of this name, or else those that match it as a glob, sorted."""
    path = os.fspath(pattern)
    if path == STANDARD_INPUT or os.path.exists(path):
        return [path]
    from glob import glob

    if found := sorted(without_working_files(filter(os.path.isfile, glob(path, recursive=True)))):
        return found
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


def without_working_files(paths: Iterable[PathType]) -> list[PathType]:
    """A glob over the folder of a job's output also matches that job's checkpoint."""

    def is_working(path: str) -> bool:
        if path.endswith(".checkpoint") and os.path.isdir(path):
            return all(map(is_working, os.listdir(path)))
        name = os.path.basename(path)
        return name.endswith(_WORKING_SUFFIXES) and bool(re.fullmatch(_WORKING_NAME, name))

    return [path for path in paths if not is_working(os.fsdecode(path))]


def read_ahead(shard: Shard, labelled: bool = False) -> Generator[ShardChunk, None, None]:
    """The shard's chunks, each read on another thread while the one before is in use."""
    chunks = shard.chunks(labelled)
    # A thread that waits on a pipe cannot be interrupted, and a small file is not worth one.
    if any(map(is_stream, shard.paths)) or sum(map(os.path.getsize, shard.paths)) < CHUNK_BYTES:
        yield from chunks
    else:
        yield from one_ahead(chunks)
