"""CSV and TSV.

pyarrow parses blocks of whole records that we cut. So they share the encodings, compression and
pipes of line files, and an error can name its line.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import chain, compress
from typing import Any

from fastnlg import _native
from fastnlg.base.errors import FormatError
from fastnlg.io.files import Lines, name_of, read_line_blocks
from fastnlg.io.formats.base import Block, Request, arrow, chosen, located
from fastnlg.io.records import Layout, Records

SEPARATORS = ",\t;|"
MAX_RECORD_BYTES = 1 << 27
MAX_TITLE_LINES = 20


def read_delimited(request: Request) -> Iterator[Block]:
    """Every cell is text, so NA and 007 stay as they are. Empty rows are dropped."""
    pa, reader, compute = arrow(), arrow("pyarrow.csv"), arrow("pyarrow.compute")
    blocks = read_line_blocks(request.path, request.encoding)
    if (start := next(blocks, None)) is None:
        raise FormatError(f"{name_of(request.path)} is empty; it needs a header and rows")
    index, separator, header = _find_header(request, start)
    names = chosen(request, header)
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
        records = Records(layout, rows) if request.with_records else None
        yield Block({name: table[name] for name in names}, len(table), records)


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
        return sum(bool(located(name, cells)[0]) for name in request.columns), -index, len(cells)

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
