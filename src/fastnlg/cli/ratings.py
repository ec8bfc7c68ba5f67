"""People's ratings, from a CSV or TSV file, lined up with the segments of a test set."""

from __future__ import annotations

import argparse
import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from fastnlg.analysis.rated import mean_rating
from fastnlg.base.errors import FormatError, warn
from fastnlg.cli.text_files import TestSet
from fastnlg.io.files import name_of, read_lines
from fastnlg.io.table_formats import folded

SEPARATORS = "\t,;|"
PLACES = ("line", "segment")
KEYS = ("system", *PLACES)
RATING = "rating"
MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
WHOLE = re.compile(r"(\d{1,18})([.,]0*)?")
TELLING_RUN = 6  # So many numbers in a row are neither chance nor a five-point scale.


class Row(NamedTuple):
    place: str  # The file and the line, for messages.
    cells: dict[str, str]


def add_ratings_arguments(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "--ratings",
        metavar="FILE",
        required=required,
        help="Ratings file: CSV or TSV with the columns system, line (or segment) and rating.",
    )
    parser.add_argument(
        "--column", metavar="NAME", help="Column that holds the ratings (default: rating)."
    )
    parser.add_argument(
        "--first-segment",
        type=int,
        choices=(0, 1),
        help="Number of the first segment in the ratings' column 'segment'. It is needed only if "
        "that column has neither a 0 nor the number of lines.",
    )


def read_ratings(
    arguments: argparse.Namespace, test_set: TestSet, *, whole_systems: bool = False
) -> dict[str, list[float | None]]:
    """For each system, a rating or None per segment. Several ratings of one output are averaged.

    With `whole_systems`, a file may have just one row per system, which stands for every segment.
    """
    file = name_of(arguments.ratings)
    header, rows = _read_table(arguments.ratings, arguments.encoding, arguments.column)
    column = _rating_column(file, header, arguments.column)
    key = next((key for key in PLACES if key in header), None)
    by_system = _rows_by_system(file, header, rows, list(test_set.systems))
    count, first = test_set.line_count, 1
    if key == "segment":
        first = _first_segment(file, rows, count, arguments.first_segment)

    ratings: dict[str, list[float | None]] = {}
    for system, own in by_system.items():
        values = [_number(row, column) for row in own]
        if all(value is None for value in values):
            raise FormatError(f"{file} has no {column} for {system}; add some, or leave it out")
        if key is None and whole_systems and len(own) == 1:
            ratings[system] = values * len(test_set.lines)
            continue
        if key is None and len(own) != count:
            raise FormatError(
                f"{file} has {len(own)} rows for the {count} lines of {system}; add "
                "a column named line, which counts from 1"
            )
        if key is None:
            _refuse_if_shuffled(file, [name for name in header if name != column], own)
        by_line = defaultdict(list)
        for position, (row, value) in enumerate(zip(own, values, strict=True), 1):
            if value is not None:
                by_line[_line(row, key, first, count) if key else position].append(value)
        means = {n: mean_rating(v) if len(v) > 1 else v[0] for n, v in by_line.items()}
        ratings[system] = list(map(means.get, test_set.lines))

    return ratings


def _first_segment(file: str, rows: Sequence[Row], count: int, given: int | None) -> int:
    """Whether the column `segment` counts from 0 or 1. Only a 0 or the number of lines can tell."""
    if given is not None:
        return given
    numbers = set(_whole_numbers(rows, "segment"))
    if 0 in numbers:
        return 0
    if count in numbers:
        return 1
    raise FormatError(
        f"{file}: the column segment has neither 0 nor {count}, so it may count from 0 or from 1; "
        "pass --first-segment 0 or --first-segment 1"
    )


def _refuse_if_shuffled(file: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
    """Rows are taken in order, unless some column, such as id, numbers them otherwise."""
    for name in filter(None, columns):
        numbers = _whole_numbers(rows, name)
        first = min(numbers, default=0)
        run = list(range(first, first + len(rows)))
        if len(rows) >= TELLING_RUN and numbers != run == sorted(numbers):
            raise FormatError(
                f"{file}: by its column {name}, the rows are not in the order of the lines; "
                "name that column line if it counts from 1, or segment if from 0"
            )


def _whole_numbers(rows: Sequence[Row], column: str) -> list[int]:
    return [int(found[1]) for row in rows if (found := WHOLE.fullmatch(row.cells[column]))]


def _read_table(path: str, encoding: str, column: str | None) -> tuple[list[str], list[Row]]:
    """The header is the first line that names a column of ours, and it settles the separator."""
    file = name_of(path)
    lines = io.StringIO("\n".join(read_lines(path, encoding)), newline=None).readlines()
    known = {*KEYS, folded(column or RATING)}
    start, separator = 0, ""
    try:
        for start, line in enumerate(lines):  # noqa: B007
            found = {s: len(known & set(map(folded, next(_reader([line], s))))) for s in SEPARATORS}
            if any(found.values()):
                separator = max(found, key=found.__getitem__)
                break
    except csv.Error as error:
        raise FormatError(f"{file}, line {start + 1}: {error}; save it as CSV") from None
    if not separator:
        raise FormatError(
            f"{file} has no header that names system, line or {column or RATING}; start it with "
            "a row such as system,line,rating, and separate columns by commas or tabs"
        )

    reader = _reader(lines[start:], separator, strict=True)
    rows = []
    try:
        header = list(map(folded, next(reader)))
        if twice := [name for name in known if header.count(name) > 1]:
            raise FormatError(f"{file} has two columns named {twice[0]}; rename or remove one")
        for cells in ([cell.strip() for cell in cells] for cells in reader):
            place = f"{file}, line {start + reader.line_num}"
            if not any(cells) or list(map(folded, cells)) == header:
                continue
            if any(cells[len(header) :]):
                raise FormatError(
                    f"{place}: there are more cells than columns; quote any that holds "
                    f"{separator!r}, and write decimals with a point"
                )
            rows.append(Row(place, defaultdict(str, zip(header, cells, strict=False))))
    except csv.Error as error:
        place = f"{file}, line {start + reader.line_num}"
        raise FormatError(f"{place}: {error}; check the quotation marks up to here") from None
    return header, rows


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rating_column(file: str, header: Sequence[str], asked: str | None) -> str:
    others = [name for name in header if name and name not in KEYS]
    if (name := folded(asked or RATING)) in others:
        return name
    if asked is None and len(others) == 1:
        return others[0]
    cure = f"choose one of {', '.join(others)} with --column" if others else "add it"
    raise FormatError(f"{file} has no column named {asked or RATING}; {cure}")


def _rows_by_system(
    file: str, header: Sequence[str], rows: list[Row], systems: Sequence[str]
) -> dict[str, list[Row]]:
    """A row names its system by the path, the file's name, or that name without its suffixes."""
    if "system" not in header:
        if len(systems) > 1:
            raise FormatError(f"{file} has no column named system; add one, or pass one system")
        return {systems[0]: rows}

    by_name = defaultdict(list)
    for row in rows:
        if not row.cells["system"]:
            raise FormatError(f"{row.place}: the system is empty; name it in every row")
        by_name[folded(row.cells["system"])].append(row)
    owners: dict[str, str] = {}
    for system in systems:
        path = PurePath(system)
        names = map(folded, (system, path.name, path.stem, PurePath(path.stem).stem))
        name = next((name for name in names if name in by_name), None)
        if name is None:
            raise FormatError(
                f"{file} has no ratings of {system}, only of {_some(list(by_name))}; name it "
                f"{path.stem} there, or leave it out"
            )
        if name in owners:
            raise FormatError(
                f"{name} in {file} could be {owners[name]} or {system}; name them there by path"
            )
        owners[name] = system
    if unused := [name for name in by_name if name not in owners]:
        warn(f"{file}: no output was given for {_some(unused)}, whose ratings are left out")
    return {system: by_name[name] for name, system in owners.items()}


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (", ..." if len(names) > 5 else "") or "no system"


def _number(row: Row, column: str) -> float | None:
    text = folded(row.cells[column]).replace("\N{MINUS SIGN}", "-")
    if text in MISSING:
        return None
    if THOUSANDS.fullmatch(text):
        cure = "write it with a decimal point, and no separator of thousands"
        raise FormatError(f"{row.place}: {column} {text} can be read in two ways; {cure}")
    if not NUMBER.fullmatch(text) or math.isinf(value := float(text.replace(",", "."))):
        cure = "write a plain number, or leave the cell empty"
        raise FormatError(f"{row.place}: {column} is {row.cells[column]!r}; {cure}")
    return value


def _line(row: Row, key: str, first: int, count: int) -> int:
    number = _number(row, key)
    if number is None or number % 1 or not first <= number < first + count:
        raise FormatError(
            f"{row.place}: {key} is {row.cells[key]!r}; write a whole number from {first} to "
            f"{first + count - 1} (a column named line counts from 1, and one named segment from 0 "
            "or 1)"
        )
    return int(number) - first + 1
