"""Files with one segment a line, read side by side in chunks."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain, compress
from typing import Any

from fastnlg import _native
from fastnlg.base.errors import RowError
from fastnlg.io.files import (
    CHUNK_BYTES,
    STANDARD_INPUT,
    WHOLE,
    FilePath,
    name_of,
    read_line_blocks,
)
from fastnlg.io.shards import ShardChunk, expand, is_stream, system_name, system_names
from fastnlg.text.batches import Batch

# The columns that line files have to pass through.
COLUMNS = ("hypothesis", "reference", "source")
MAX_CHUNK_LINES = 1 << 16  # The rows of statistics of very short lines outweigh their text.


@dataclass(frozen=True)
class LineFiles:
    """A shard: hypotheses, with the references and the source on the same lines of other files.

    Attributes:
        label: What the output calls these hypotheses.
        filtered: The chunks carry their lines as Records. There are no other files.
        held: The text of pipes that must be read more than once.
    """

    system: str
    label: str
    hypotheses: str
    references: tuple[str, ...]
    source: str | None
    encoding: str = "utf-8"
    skip_empty_references: bool = False
    keep: tuple[str, ...] = ()
    size: int = CHUNK_BYTES
    filtered: bool = False
    held: Mapping[str, list[_native.Texts]] = field(default_factory=dict, repr=False)

    @property
    def paths(self) -> tuple[str, ...]:
        return self.hypotheses, *self.references, *filter(None, [self.source])

    def read(self, path: str) -> Iterator[_native.Texts]:
        if path in self.held:
            return iter(self.held[path])
        blocks = (lines.texts for lines in read_line_blocks(path, self.encoding, self.size))
        if self.size == WHOLE:
            return blocks
        return (
            _native.slice_texts(texts, start, start + MAX_CHUNK_LINES)
            for texts in blocks
            for start in range(0, len(texts), MAX_CHUNK_LINES)
        )

    def chunks(self, labelled: bool = False) -> Iterator[ShardChunk]:
        if self.filtered:
            yield from self._chunks_with_records()
            return
        first = 1
        for texts in side_by_side({path: self.read(path) for path in self.paths}):
            hypotheses, streams = texts[self.hypotheses], [texts[path] for path in self.references]
            sources = texts[self.source] if self.source else None
            rows = range(first, first := first + len(hypotheses))
            labels = self._labels(texts, rows) if labelled else {}
            if not (self.skip_empty_references and streams):
                yield ShardChunk(_native.aligned_corpus(hypotheses, streams, sources), labels, rows)
                continue
            groups = filled_references([stream.to_list() for stream in streams])
            batch = Batch(
                list(compress(hypotheses.to_list(), groups)),
                list(filter(None, groups)),
                None if sources is None else list(compress(sources.to_list(), groups)),
            )
            labels = {name: list(compress(column, groups)) for name, column in labels.items()}
            if any(groups):
                yield ShardChunk(batch, labels, list(compress(rows, groups)))

    def explain(self, error: RowError, chunk: ShardChunk) -> str:
        paths = {"references": next(iter(self.references), None), "sources": self.source}
        path = paths.get(error.column) or self.hypotheses
        return f"{name_of(path)}, line {chunk.rows[error.row]}: it {error.problem}"

    def _chunks_with_records(self) -> Iterator[ShardChunk]:
        from fastnlg.io.records import Layout, Records

        for lines in read_line_blocks(self.hypotheses, self.encoding, self.size):
            layout, records = Layout(lines.encoding, lines.mark), BytesIO(lines.data).readlines()
            for start in range(0, len(records), MAX_CHUNK_LINES):
                texts = _native.slice_texts(lines.texts, start, start + MAX_CHUNK_LINES)
                rows = range(lines.first + start, lines.first + start + len(texts))
                part = Records(layout, records[start : start + len(texts)])
                yield ShardChunk(_native.aligned_corpus(texts, [], None), {}, rows, part)

    def _labels(self, texts: Mapping[str, _native.Texts], rows: range) -> dict[str, Any]:
        labels: dict[str, Any] = {
            "system": [self.label] * len(rows),
            "line": list(rows),
        }
        paths = [self.hypotheses, next(iter(self.references), None), self.source]
        own = {name: texts[path] for name, path in zip(COLUMNS, paths, strict=True) if path}
        if unknown := [name for name in self.keep if name not in own]:
            raise ValueError(f"cannot keep {unknown[0]!r}; these files have {', '.join(own)}")
        return labels | {name: own[name].to_list() for name in self.keep}


def line_shards(
    systems: Sequence[FilePath],
    references: Sequence[FilePath],
    source: FilePath | None,
    *,
    read_twice: bool,
    **options: Any,
) -> list[LineFiles]:
    """A shard per system. If the references are globs, so are the systems, file for file."""
    others = [*references, *filter(None, [source])]
    check_standard_input([*systems, *others])
    files = {pattern: expand(pattern) for pattern in [*systems, *others]}
    count = max((len(files[pattern]) for pattern in others), default=1)
    if count == 1:
        found = [path for pattern in systems for path in files[pattern]]
        named = {name: [path] for name, path in zip(system_names(found), found, strict=True)}
    else:
        named = {system_name(pattern): files[pattern] for pattern in systems}
        if odd := [pattern for pattern, paths in files.items() if len(paths) != count]:
            raise ValueError(
                f"{name_of(odd[0])} matches {len(files[odd[0]])} of the {count} files needed; "
                "quote one glob for each system and reference, with a file for every shard"
            )
    held: dict[str, list[_native.Texts]] = {}
    shards = [
        LineFiles(
            system,
            system if count == 1 else path,
            path,
            tuple(files[pattern][index] for pattern in references),
            files[source][index] if source else None,
            held=held,
            **options,
        )
        for system, paths in named.items()
        for index, path in enumerate(paths)
    ]
    for path, uses in Counter(chain.from_iterable(set(shard.paths) for shard in shards)).items():
        if is_stream(path) and (uses > 1 or read_twice):
            held[path] = list(shards[0].read(path))
    return shards


def check_standard_input(paths: Sequence[FilePath]) -> None:
    if paths.count(STANDARD_INPUT) > 1:
        raise ValueError("standard input can be read only once; give a file for the others")
    if STANDARD_INPUT in paths and os.isatty(0):
        raise ValueError("there is no input; name a file, or pipe the text in")


def read_side_by_side(paths: Sequence[str], encoding: str) -> Iterator[dict[str, _native.Texts]]:
    return side_by_side(
        {p: (lines.texts for lines in read_line_blocks(p, encoding)) for p in paths}
    )


def side_by_side(
    files: Mapping[str, Iterator[_native.Texts]],
) -> Iterator[dict[str, _native.Texts]]:
    """Equally long runs of each file's lines. The files must end together."""
    waiting = {path: next(blocks, None) for path, blocks in files.items()}
    if empty := [path for path, texts in waiting.items() if not texts]:
        raise ValueError(f"{name_of(empty[0])} is empty; it needs one segment a line")
    done = 0
    while len(ready := {path: texts for path, texts in waiting.items() if texts}) == len(files):
        count = min(map(len, ready.values()))
        yield {path: _native.slice_texts(texts, 0, count) for path, texts in ready.items()}
        done += count
        for path, texts in ready.items():
            waiting[path] = _native.slice_texts(texts, count, len(texts)) or next(files[path], None)
    if ready:
        long, short = next(iter(ready)), next(path for path in files if path not in ready)
        raise _unequal_lengths(long, short, done, chain([ready[long]], files[long]))


def _unequal_lengths(long: str, short: str, done: int, rest: Iterator[_native.Texts]) -> ValueError:
    count, blank = done, True
    for texts in rest:
        count += len(texts)
        blank = blank and not "".join(map(str, texts.to_list())).strip()
    cure = (
        f"remove the empty lines from line {done + 1} of {name_of(long)}"
        if blank
        else "every file needs one line per segment, with no title or blank lines added"
    )
    return ValueError(f"{name_of(long)} has {count} lines but {name_of(short)} has {done}; {cure}")


def filled_references(streams: Sequence[Sequence[Any]]) -> list[list[str]]:
    """Each segment's references that are not blank."""
    return [list(filter(str.strip, group)) for group in zip(*streams, strict=True)]
