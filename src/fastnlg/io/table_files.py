"""Tables whose columns hold the texts, read in chunks."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fastnlg.base.errors import FormatError, RowError
from fastnlg.io import table_formats
from fastnlg.io.files import FilePath, name_of
from fastnlg.io.line_files import check_standard_input
from fastnlg.io.shards import ShardChunk, expand, format_of, system_name
from fastnlg.io.table_formats import EVERY_COLUMN, Request, arrow, matching
from fastnlg.text.batches import Batch

READERS = {
    "parquet": table_formats.read_parquet,
    "jsonl": table_formats.read_json_lines,
    "csv": table_formats.read_delimited,
    "tsv": table_formats.read_delimited,
}


@dataclass(frozen=True)
class TableFile:
    """A shard. Its rows are labelled with "file" and "row", which counts from 1.

    For a filter, `copied` says how the chunks carry their rows: as "records" of text, or as a
    "table" with every column.
    """

    system: str
    path: str
    form: str
    hypothesis_column: str
    reference_columns: tuple[str, ...] = ()
    source_column: str | None = None
    group_by: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    encoding: str = "utf-8"
    quotes: bool = True
    skip_empty_references: bool = False
    copied: str | None = None
    hypothesis_flag: str = "--hypothesis-column"

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    def chunks(self, labelled: bool = False) -> Iterator[ShardChunk]:
        import numpy as np

        flags = {
            self.hypothesis_flag: [self.hypothesis_column],
            "--reference-column": self.reference_columns,
            "--source-column": [self.source_column] if self.source_column else [],
            "--group-by": self.group_by,
            "--keep": self.keep if labelled else [],
        }
        wanted = {name: flag for flag, names in flags.items() for name in names}
        if self.copied == "table":
            wanted[EVERY_COLUMN] = "-o"
        request = Request(self.path, wanted, self.encoding, self.quotes, self.copied == "records")
        done = 0
        for table, records in READERS[self.form](request):
            first, done = done, done + len(table)
            rows = np.arange(first + 1, done + 1)
            columns = [self._texts(table, name, lists=True) for name in self.reference_columns]
            references = columns[0] if columns else None
            if len(columns) > 1 or (columns and self.skip_empty_references):
                references, counts = _joined(columns, self.skip_empty_references)
                if self.skip_empty_references and not counts.all():
                    filled = arrow().array(counts > 0)
                    table, references = table.filter(filled), references.filter(filled)
                    rows = rows[counts > 0]
            if len(table):
                hypotheses = self._texts(table, self.hypothesis_column)
                sources = self._texts(table, self.source_column) if self.source_column else None
                batch = Batch(hypotheses, references, sources, self._groups(table))
                labels = self._labels(table, rows) if labelled and not self.copied else {}
                yield ShardChunk(batch, labels, rows, table if self.copied == "table" else records)

    def explain(self, error: RowError, chunk: ShardChunk) -> str:
        place = f"{name_of(self.path)}, row {chunk.rows[error.row]}"
        if error.column == "references" and "no reference" in error.problem:
            return f"{place}: there is no reference; add one, or pass --skip-empty-references"
        if error.column == "hypotheses" and "missing" in error.problem:
            return f"{place}: {self.hypothesis_column} is null; fill it in, or pass --skip-nulls"
        return f"{place}, in the {error.column}: it {error.problem}"

    def _texts(self, table: Any, name: str, lists: bool = False) -> Any:
        pa = arrow()
        column = _column(table, name)
        kind = column.type
        if pa.types.is_dictionary(kind) or pa.types.is_null(kind):
            column = column.cast(kind := getattr(kind, "value_type", pa.string()))
        inner = getattr(kind, "value_type", kind) if lists else kind
        if inner not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
            raise FormatError(
                f"{name_of(self.path)}: column {name!r} holds {kind}, not text; name another, or "
                "save its values as strings"
            )
        return column

    def _groups(self, table: Any) -> Any:
        """Text or whole numbers, which survive JSON; tuples of them for several columns."""
        pa = arrow()
        columns = [_column(table, name) for name in self.group_by]
        for name, column in zip(self.group_by, columns, strict=True):
            if pa.types.is_nested(column.type):
                raise FormatError(f"cannot group by {name!r}, which holds {column.type}")
        plain = [c if pa.types.is_integer(c.type) else c.cast(pa.string()) for c in columns]
        if len(plain) > 1:
            return list(zip(*(column.to_pylist() for column in plain), strict=True))
        return plain[0] if plain else None

    def _labels(self, table: Any, rows: Any) -> dict[str, Any]:
        names = table.column_names if EVERY_COLUMN in self.keep else [*self.group_by, *self.keep]
        kept = {name: _column(table, name) for name in names}
        place = {"file": arrow().repeat(system_name(self.path), len(table)), "row": rows}
        return place | kept


def table_shards(patterns: Sequence[FilePath], form: str | None, **options: Any) -> list[TableFile]:
    """All files are one corpus. A folder stands for its files, as Spark and Ray write them."""
    from glob import escape

    check_standard_input(patterns)
    system = system_name(patterns[0]) + (f" and {len(patterns) - 1} more" if patterns[1:] else "")
    shards = {}
    for pattern in patterns:
        inside = os.path.join(escape(os.fspath(pattern)), "**", "[!_]*")
        for path in expand(inside if os.path.isdir(pattern) else pattern):
            if (found := form or format_of(path)) not in READERS:
                raise ValueError(
                    f"cannot tell what kind of table {name_of(path)} is; pass --input-format with "
                    f"one of {', '.join(READERS)}"
                )
            shards[os.path.abspath(path)] = TableFile(system, path, found, **options)
    return list(shards.values())


def _column(table: Any, name: str) -> Any:
    return table[matching(name, table.column_names)[0]]


def _joined(columns: Sequence[Any], skip_empty: bool) -> tuple[Any, Any]:
    """One column of lists from columns of texts or of lists, and the length of each list."""
    import numpy as np

    pa, compute = arrow(), arrow("pyarrow.compute")
    size, values, owners = len(columns[0]), [], []
    for column in (column.combine_chunks() for column in columns):
        nested = pa.types.is_nested(column.type)
        texts = (column.flatten() if nested else column).cast(pa.large_string())
        lengths = compute.list_value_length(column).fill_null(0).to_numpy() if nested else 1
        usable = compute.is_valid(texts)
        if skip_empty:
            usable = compute.not_equal(compute.utf8_trim_whitespace(texts), "").fill_null(False)
        values.append(texts.filter(usable))
        owners.append(np.repeat(np.arange(size), lengths)[usable.to_numpy(zero_copy_only=False)])
    rows = np.concatenate(owners)
    counts = np.bincount(rows, minlength=size)
    ordered = pa.concat_arrays(values).take(rows.argsort(kind="stable"))
    return pa.LargeListArray.from_arrays(np.concatenate([[0], counts.cumsum()]), ordered), counts
