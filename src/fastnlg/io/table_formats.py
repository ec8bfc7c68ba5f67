"""Parquet, JSON Lines, CSV and TSV as streams of Arrow tables.

pyarrow parses blocks of whole records that we cut. So the text formats share the encodings,
compression and pipes of line files, and an error can name its line.
"""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from io import BytesIO
from itertools import chain, compress
from typing import IO, Any, NamedTuple
from unicodedata import normalize

from fastnlg import _native
from fastnlg.base.errors import FormatError
from fastnlg.base.extras import import_extra
from fastnlg.base.opened_files import note_input
from fastnlg.io.compression import compression_of
from fastnlg.io.files import CHUNK_BYTES, Lines, name_of, read_blocks, read_line_blocks
from fastnlg.io.records import Layout, Records
from fastnlg.io.shards import is_stream

EVERY_COLUMN = "*"
SEPARATORS = ",\t;|"
MAX_RECORD_BYTES = 1 << 27
MAX_TITLE_LINES = 20
SAMPLED_RECORDS = 1000  # The types of a JSON Lines file are those of its first records.


class Request(NamedTuple):
    """`columns` maps each name that is wanted to the flag that gave it. The first is of text."""

    path: str
    columns: dict[str, str]
    encoding: str
    quotes: bool
    with_records: bool = False


class Block(NamedTuple):
    """An Arrow table, and if the request is `with_records`, the text of each of its rows."""

    table: Any
    records: Records | None = None


def arrow(module: str = "pyarrow") -> Any:
    return import_extra(module, "tables", "reading or writing a table")


def folded(text: str) -> str:
    """A name or a cell, without the case and the spacing that people vary."""
    return " ".join(normalize("NFKC", text).casefold().split())


def matching(name: str, present: Collection[str]) -> list[str]:
    """The columns of this name, or else those that differ from it only in case and spacing."""
    exact = [column for column in present if column == name]
    return exact or [column for column in present if folded(column) == folded(name)]


def read_parquet(request: Request) -> Iterator[Block]:
    pa, parquet = arrow(), arrow("pyarrow.parquet")
    options = {"buffer_size": 1 << 20, "pre_buffer": False, "page_checksum_verification": True}
    with (
        _seekable(request.path) as source,
        _naming_damage(request.path),
        parquet.ParquetFile(source, **options) as file,
    ):
        names = _chosen(request, file.schema_arrow.names)
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(
                _batch_rows(file.metadata.row_group(group)), [group], names, use_threads=False
            ):
                yield Block(pa.Table.from_batches([batch]))


def read_json_lines(request: Request) -> Iterator[Block]:
    pa, reader = arrow(), arrow("pyarrow.json")
    options = None
    for lines in read_line_blocks(request.path, request.encoding):
        if lines.data.isspace():
            continue
        # When every column is wanted, a key that is left out would be lost.
        others = "error" if EVERY_COLUMN in request.columns else "ignore"
        options = options or reader.ParseOptions(
            _json_schema(request, lines), unexpected_field_behavior=others
        )
        whole = reader.ReadOptions(use_threads=False, block_size=len(lines.data) + 1)
        try:
            table = reader.read_json(pa.BufferReader(lines.data), whole, options)
        except pa.ArrowException as error:
            found = re.search(r" in row (\d+)", str(error))
            numbers = [number for number, _ in _filled_lines(lines)]
            line = numbers[min(int(found[1]), len(numbers) - 1)] if found else lines.first
            if "unexpected field" in str(error):
                raise _late_key_error(request) from None
            raise _json_error(request, line, str(error).partition(" in row ")[0]) from None
        if not request.with_records:
            yield Block(table)
            continue
        rows = list(filter(bytes.strip, BytesIO(lines.data)))
        if len(rows) != len(table):
            raise _json_error(request, lines.first, "here or below, a line is not one object")
        yield Block(table, Records(Layout(lines.encoding, lines.mark), rows))


def read_delimited(request: Request) -> Iterator[Block]:
    """Every cell is text, so NA and 007 stay as they are. Empty rows are dropped."""
    pa, reader, compute = arrow(), arrow("pyarrow.csv"), arrow("pyarrow.compute")
    blocks = read_line_blocks(request.path, request.encoding)
    if (start := next(blocks, None)) is None:
        raise FormatError(f"{name_of(request.path)} is empty; it needs a header and rows")
    index, separator, header = _find_header(request, start)
    names = _chosen(request, header)
    body = Lines(index + 2, b"".join(start.data.split(b"\n", index + 1)[index + 1 :]), start.texts)
    head = start.mark + start.data[: len(start.data) - len(body.data)].decode()
    layout = Layout(start.encoding, head, (separator, *header))

    parsing = reader.ParseOptions(
        delimiter=separator,
        quote_char=request.quotes and '"',
        newlines_in_values=request.quotes,
        invalid_row_handler=lambda row: "error" if row.text.strip(f" \t{separator}") else "skip",
    )
    as_text = reader.ConvertOptions(column_types=dict.fromkeys(header, pa.string()))
    for line, data in _whole_records(request, chain([body], blocks), separator):
        whole = reader.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=header)
        with _naming_the_row(request, line, data, separator):
            table = reader.read_csv(pa.BufferReader(data), whole, parsing, as_text)
        rows = _row_texts(data, separator, len(header), request) if request.with_records else []
        assert not request.with_records or len(rows) == len(table)
        # Joining files end to end repeats their header.
        for cells in ([""] * len(header), header):
            differs = reduce(compute.or_, map(compute.not_equal, table.columns, cells))
            if not compute.all(differs).as_py():
                table, rows = table.filter(differs), list(compress(rows, differs.to_numpy()))
        yield Block(table.select(names), Records(layout, rows) if request.with_records else None)


@contextmanager
def _seekable(path: str) -> Iterator[str | IO[bytes]]:
    """Parquet is read from its end, so a pipe or a compressed file is first copied to disk."""
    if not is_stream(path):
        note_input(path, "text")
        with open(path, "rb") as file:
            # A name such as table.parquet.gz is also used for Parquet whose pages are compressed.
            is_plain = not compression_of(path) or file.read(4) == b"PAR1"
        if is_plain:
            yield path
            return
    from tempfile import TemporaryFile

    with TemporaryFile() as copy:
        copy.writelines(read_blocks(path, content="text"))
        yield copy


@contextmanager
def _naming_damage(path: str) -> Iterator[None]:
    try:
        yield
    except (arrow().ArrowException, OSError) as error:
        raise FormatError(
            f"{name_of(path)} is damaged or is not Parquet ({str(error).strip()}); copy it again, "
            "or name its format with --input-format"
        ) from None


def _chosen(request: Request, present: Sequence[str]) -> list[str]:
    """The file's own names for the wanted columns."""
    file, names = name_of(request.path), []
    for name, flag in request.columns.items():
        found = list(present) if name == EVERY_COLUMN else matching(name, present)
        if not found:
            listed = ", ".join(map(repr, present))[:300]
            raise FormatError(f"{file} has no column {name!r}; give {flag} one of {listed}")
        if len(found) > (len(set(found)) if name == EVERY_COLUMN else 1):
            raise FormatError(f"{file} has two columns named {name!r}; rename or remove one")
        names += found
    return [name for name in present if name in names]


def _batch_rows(group: Any) -> int:
    """As many rows as fill a chunk. Encoded sizes understate repeated text, so there is a cap."""
    return int(max(1, min(16_384, 2 * CHUNK_BYTES * group.num_rows // (group.total_byte_size + 1))))


def _filled_lines(lines: Lines) -> Iterator[tuple[int, bytes]]:
    return (pair for pair in enumerate(lines.data.split(b"\n"), lines.first) if pair[1].strip())


def _json_schema(request: Request, lines: Lines) -> Any:
    """pyarrow's own inference would turn text that looks like a date into a timestamp."""
    pa = arrow()
    records: list[dict[str, Any]] = []
    for _, (number, line) in zip(range(SAMPLED_RECORDS), _filled_lines(lines), strict=False):
        try:
            records.append(json.loads(line))
        except (ValueError, RecursionError) as error:
            raise _json_error(request, number, getattr(error, "msg", "too deep")) from None
        if not isinstance(records[-1], dict):
            raise _json_error(request, number, "this is no object")

    fields = {}
    for name in _chosen(request, list(dict.fromkeys(chain.from_iterable(records)))):
        try:
            kind = pa.array([record.get(name) for record in records]).type
        except (pa.ArrowException, OverflowError, UnicodeError):
            kind = pa.string()  # The parser will name the line that does not fit.
        unknown = {pa.null(): pa.string(), pa.list_(pa.null()): pa.list_(pa.string())}
        fields[name] = unknown.get(kind, kind)
    return pa.schema(fields)


def _json_error(request: Request, line: int, problem: str) -> FormatError:
    return FormatError(
        f"{name_of(request.path)}, line {line}: {problem}; JSON Lines has one object a line, and "
        "each column must keep one type"
    )


def _late_key_error(request: Request) -> FormatError:
    return FormatError(
        f"{name_of(request.path)} has a key that its first {SAMPLED_RECORDS:,} records lack, which "
        "would be lost; name each column to keep with --keep, or filter into JSON Lines with -o"
    )


def _find_header(request: Request, start: Lines) -> tuple[int, str, list[str]]:
    """Of the first lines and the separators, those that name most of the wanted columns."""
    quoting: Any = csv.QUOTE_MINIMAL if request.quotes else csv.QUOTE_NONE
    lines = _native.slice_texts(start.texts, 0, MAX_TITLE_LINES + 1).to_list()
    if "\r" in lines[0][:-1]:
        raise FormatError(f"{name_of(request.path)} ends lines with CR; save it with LF or CRLF")
    candidates = [
        (index, separator, next(csv.reader([text], delimiter=separator, quoting=quoting)))
        for index, line in enumerate(lines)
        for text in [str(line)[: csv.field_size_limit()].replace("\r", " ").replace("\0", " ")]
        for separator in SEPARATORS
    ]

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, int, int]:
        index, _, cells = candidate
        return sum(bool(matching(name, cells)) for name in request.columns), -index, len(cells)

    return max(candidates, key=merit)


def _whole_records(
    request: Request, blocks: Iterable[Lines], separator: str
) -> Iterator[tuple[int, bytes]]:
    """Runs of records with their first line. pyarrow alone would drop a stray quotation mark."""
    rest, line = b"", 0
    for lines in blocks:
        data, line = rest + lines.data, line if rest else lines.first
        end, faulty = (
            _native.scan_records(data, separator) if request.quotes else (len(data), False)
        )
        if end and not faulty:
            yield line, data[:end]
        if rest := data[end:]:
            line += data.count(b"\n", 0, end)
        if faulty or len(rest) > MAX_RECORD_BYTES:
            break
    if rest:
        raise FormatError(
            f"{name_of(request.path)}, line {line}: a cell starts with a quotation mark but does "
            "not end with one; if quotation marks are plain text in this file, pass --no-quotes"
        )


def _row_texts(data: bytes, separator: str, width: int, request: Request) -> list[bytes]:
    """The text of each row that pyarrow makes of whole records. It skips some blank lines."""
    between = separator.encode()
    if request.quotes and b'"' in data:
        cell = rb'(?:(?:"[^"]*")+|[^%b\r\n]*)' % between
        rows = re.findall(rb"%b(?:[%b]%b)*(?:\r\n?|\n|\Z)" % (cell, between, cell), data)
    else:
        rows = data.splitlines(keepends=True)
    blank = b" \t\r\n" + between
    return [
        row
        for row in rows
        if row.lstrip(blank) or (row.strip(b"\r\n") and row.count(between) == width - 1)
    ]


@contextmanager
def _naming_the_row(request: Request, first: int, data: bytes, separator: str) -> Iterator[None]:
    try:
        yield
    except arrow().ArrowInvalid as error:
        found = re.search(r"(Expected \d+ columns, got \d+): (.{0,60})", str(error))
        at = (b"\n" + data).find(b"\n" + found[2].encode()) if found else 0
        line = first + data.count(b"\n", 0, max(at, 0))
        raise FormatError(
            f"{name_of(request.path)}, line {line}: {found[1].lower() if found else error}; give "
            f"each row a cell per column, and quote any cell that holds {separator!r}"
        ) from None
