"""Columns, written chunk by chunk to Parquet, JSON, JSON Lines, CSV, TSV or a line file."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import compress, repeat
from types import SimpleNamespace
from typing import IO, Any, TypeAlias

from fastnlg.core.extras import import_extra
from fastnlg.core.files import CHUNK_BYTES, FilePath, suffix_of, writing
from fastnlg.core.inputs import as_list

# Lists, NumPy arrays (masked where a value is missing) or Arrow arrays, by name.
Columns: TypeAlias = Mapping[str, Any]

_FORMS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
}
_NUMBER = re.compile(r"[-+][0-9.,]+([eE][-+]?[0-9]+)?")


class TextWriter:
    """`form` is "csv", "tsv", "jsonl", "json", or "lines" for one column as it stands."""

    def __init__(self, file: IO[bytes], form: str) -> None:
        self._file, self._form, self._started = file, form, False

    def write(self, columns: Columns, chosen: Iterable[bool] | None = None) -> None:
        """Add the rows, or only those that are `chosen`."""
        lists: list[Any] = [as_list(column, name) for name, column in columns.items()]
        if self._form in ("csv", "tsv"):
            lists = [c if set(map(type, c)) <= {int, float} else map(inert, c) for c in lists]
        rows: Iterable[Any] = zip(*lists, strict=True)
        if chosen is not None:
            rows = compress(rows, chosen)
        if self._form == "lines":
            lines = [row[0] for row in rows]
        elif "json" in self._form:
            encode = json.JSONEncoder(default=str).encode
            lines = list(map(encode, map(dict, map(zip, repeat(columns), rows))))
        else:
            lines = csv_lines([] if self._started else [map(inert, columns)], self._form)
            lines += csv_lines(rows, self._form)
        self._add("\n".join([*lines, ""]).encode("utf-8", "backslashreplace"))

    def copy(self, path: str) -> None:
        """Add the rows of a file that was written in `piece_form` of this one's form."""
        with open(path, "rb") as piece:
            if self._started and self._form in ("csv", "tsv"):
                header = piece.readline()
                while header.count(b'"') % 2:
                    header += piece.readline()
            while block := piece.read(CHUNK_BYTES):
                self._add(block + piece.readline())

    def close(self) -> None:
        if self._form == "json":
            self._file.write(b"]\n" if self._started else b"[]\n")

    def _add(self, lines: bytes) -> None:
        if lines and self._form == "json":
            lines = (b", " if self._started else b"[") + lines[:-1].replace(b"\n", b", ")
        self._file.write(lines)
        self._started = self._started or bool(lines)


class ParquetWriter:
    """The first rows settle the types."""

    def __init__(self, file: IO[bytes]) -> None:
        self._arrow = import_extra("pyarrow", "tables", "writing Parquet")
        self._parquet = import_extra("pyarrow.parquet", "tables", "writing Parquet")
        self._file = file
        self._writer: Any = None

    def write(self, columns: Columns, chosen: Iterable[bool] | None = None) -> None:
        table = self._arrow.table(dict(columns))
        self._add(table if chosen is None else table.filter(chosen))

    def copy(self, path: str) -> None:
        with open(path, "rb") as piece:
            if piece.peek(1):
                file = self._parquet.ParquetFile(piece)
                for group in range(file.num_row_groups):
                    self._add(file.read_row_group(group, use_threads=False))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def _add(self, table: Any) -> None:
        self._writer = self._writer or self._parquet.ParquetWriter(self._file, table.schema)
        schema = self._writer.schema
        if table.schema != schema:
            try:
                if set(table.column_names) != set(schema.names):
                    raise ValueError(f"{table.column_names} follow {schema.names}")
                table = table.select(schema.names).cast(schema)
            except (ValueError, self._arrow.ArrowException) as error:
                raise ValueError(
                    f"the columns to keep differ between the inputs ({error}); keep fewer, or "
                    "write JSON Lines"
                ) from None
        self._writer.write_table(table)


Writer: TypeAlias = TextWriter | ParquetWriter


def form_of(path: FilePath) -> str:
    """The form that a suffix names, or else "tsv"."""
    return _FORMS.get(suffix_of(path), "tsv")


def piece_form(form: str) -> str:
    return "jsonl" if form == "json" else form


@contextmanager
def writing_columns(path: FilePath, form: str | None = None) -> Iterator[Writer]:
    """The file appears under its name only if the block ends well."""
    form = form or form_of(path)
    with writing(path) as file:
        writer = ParquetWriter(file) if form == "parquet" else TextWriter(file, form)
        try:
            yield writer
        except BaseException:
            with suppress(OSError):  # A full disk fails again, which would hide the first error.
                writer.close()
            raise
        writer.close()


def csv_lines(rows: Iterable[Iterable[object]], form: str = "csv") -> list[str]:
    """Rows without their line ends."""
    lines: list[str] = []
    # Only with CRLF for its line end does every Python's writer quote a cell that holds a CR.
    dialect = "excel" if form == "csv" else "excel-tab"
    csv.writer(SimpleNamespace(write=lines.append), dialect).writerows(rows)
    return list(map(str.removesuffix, lines, repeat("\r\n")))


def inert(value: object) -> object:
    """A CSV cell that a spreadsheet will not run as a formula."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value if _NUMBER.fullmatch(value) else f"'{value}"
    return value
