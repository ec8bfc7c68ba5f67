"""Results as a table, JSON or CSV."""

from __future__ import annotations

import csv
import io
import json
import sys
from collections.abc import Mapping, Sequence
from itertools import repeat

from fastnlg.core.files import FilePath, suffix_of, writing


def print_records(records: Sequence[Mapping[str, object]], form: str) -> None:
    """Print records that have the same keys. Only a table rounds."""
    if form == "json":
        print(json.dumps(records, indent=2))
    elif form == "csv":
        rows = [list(records[0]), *(record.values() for record in records)]
        csv.writer(sys.stdout, lineterminator="\n").writerows([map(_inert, row) for row in rows])
    else:
        print_table(list(records[0]), [list(record.values()) for record in records])


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns, with numbers to the right."""
    cells = [header, *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.rjust if isinstance(value, int | float) else str.ljust for value in rows[-1]]
    for row in cells:
        padded = [pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)]
        print("  ".join(padded).rstrip())


def write_columns(path: FilePath, columns: Mapping[str, Sequence[object]]) -> None:
    """Write equally long columns as CSV, JSON or JSON Lines by the suffix, or else as TSV."""
    suffix = suffix_of(path)
    with writing(path) as raw:
        file = io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="")
        if suffix in (".json", ".jsonl"):
            rows = zip(*columns.values(), strict=True)
            records = map(dict, map(zip, repeat(columns), rows))
            if suffix == ".json":
                print(json.dumps(list(records)), file=file)
            else:
                file.writelines(map("{}\n".format, map(json.dumps, records)))
        else:
            writer = csv.writer(
                file, "excel" if suffix == ".csv" else "excel-tab", lineterminator="\n"
            )
            writer.writerow(map(_inert, columns))
            safe = [map(_inert, c) if c and isinstance(c[0], str) else c for c in columns.values()]
            writer.writerows(zip(*safe, strict=True))
        file.detach()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e9 else f"{value:.3e}"
    text = "" if value is None else str(value)
    return text if text.isprintable() else ascii(text)


def _inert(value: object) -> object:
    """A CSV cell that a spreadsheet will not run as a formula."""
    dangerous = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if dangerous else value
