"""Scoring files of any size."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from fastnlg.batch.jobs import Job
from fastnlg.batch.shard_scorer import Output
from fastnlg.core.metric import Metric
from fastnlg.core.registry import Metrics, as_metrics
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.core.scoring import DEFAULT_METRICS
from fastnlg.io.files import CHUNK_BYTES, WHOLE, FilePath, name_of
from fastnlg.io.line_files import line_shards
from fastnlg.io.shards import Shard, format_of, is_stream, without_working_files

Paths: TypeAlias = "FilePath | Iterable[FilePath]"
Names: TypeAlias = "str | Iterable[str]"


def score_files(
    hypotheses: Paths,
    references: Paths = (),
    metrics: Metrics = DEFAULT_METRICS,
    *,
    source: FilePath | None = None,
    hypothesis_column: str | None = None,
    reference_column: Names = (),
    source_column: str | None = None,
    group_by: Names = (),
    segments: FilePath | None = None,
    parts: bool = False,
    keep: Names = (),
    language: str | None = None,
    skip_nulls: bool = False,
    skip_empty_references: bool = False,
    checkpoint: FilePath | None = None,
    input_format: str | None = None,
    encoding: str = "utf-8",
    quotes: bool = True,
    engine: str = "local",
    threads: int | None = None,
) -> list[Scores[Score]]:
    """Score line files or tables in chunks, to the very numbers of `fastnlg.score`.

    There is a result for each system, or for each group of rows.

    Args:
        hypotheses: Paths or globs. Each line file is a system; tables together are one corpus.
        references: Line files with one reference a line. If they are globs, each glob of
            `hypotheses` is one system, whose files pair up with theirs in sorted order.
        hypothesis_column: Says that the files are tables: Parquet, JSON Lines, CSV or TSV.
        reference_column: One or more, each of texts or of lists of texts.
        group_by: Columns whose values split the rows into corpora.
        segments: A file for each row's scores, in input order: .parquet, .csv, .json, .jsonl, or
            else tab-separated. "-" is standard output. An input or a read-only file is refused.
        parts: Give that file a column for each part of a score too, such as a judge's dimensions.
        keep: Columns to pass through to that file, or "*" for all of a table's.
        skip_nulls: Skip and count the rows whose hypothesis is null, instead of refusing them.
        skip_empty_references: Take a blank reference for none, and skip the rows that have none.
        checkpoint: A folder for the results of finished files, from which the same call goes on
            after it was stopped. With `segments`, there is by default one beside that file.
        input_format: "parquet", "jsonl", "csv" or "tsv", if the suffix does not say.
        quotes: False if quotation marks in CSV or TSV are plain text.
        engine: "ray" gives each file to one of Ray's workers, which must see the same paths.
        language: The language of the text, such as "ja" or "en-ja", which chooses the tokenisers.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "answers.csv")
    ...     _ = path.write_text("output,answer\\nlow tide,low tide\\nhigh tide,high water\\n")
    ...     [result] = score_files(path, hypothesis_column="output", reference_column="answer")
    >>> result["rouge1"].score, result.segment_count
    (0.75, 2)
    """
    chosen, groups, kept = as_metrics(metrics, language), _tuple(group_by), _tuple(keep)
    paths, reference_paths = without_working_files(_tuple(hypotheses)), _tuple(references)
    reference_columns = _tuple(reference_column)
    if not paths:
        raise ValueError("there are no files of hypotheses; name at least one")
    if kept and segments is None:
        raise ValueError("--keep passes columns to the file of --segments; name one, or drop it")
    if hypothesis_column is None and (
        reference_columns or source_column or groups or input_format or not quotes
    ):
        raise ValueError("these options are for a table; name its texts with --hypothesis-column")
    if hypothesis_column is not None and (reference_paths or source):
        raise ValueError("a table holds its own texts; use --reference-column, --source-column")

    shards: Sequence[Shard]
    fits = any(metric.needs_fitting for metric in chosen)
    reading = {"encoding": encoding, "skip_empty_references": skip_empty_references, "keep": kept}
    options: dict[str, Any] = {"skip_nulls": skip_nulls, "threads": threads}
    if parts:
        options["parts"] = parts
    if hypothesis_column is None:
        refuse_tables(paths, "--hypothesis-column", only_parquet=bool(reference_paths))
        check_needs(chosen, reference_paths, source, "-r", "-s")
        # Such a metric scores each segment against all others.
        whole = bool(segments) and any(metric.compares_segments for metric in chosen)
        size = WHOLE if whole else CHUNK_BYTES
        shards = line_shards(paths, reference_paths, source, read_twice=fits, size=size, **reading)
        options["whole"] = whole and len({shard.system for shard in shards}) == len(shards)
    else:
        from fastnlg.io.table_files import table_shards

        check_needs(
            chosen, reference_columns, source_column, "--reference-column", "--source-column"
        )
        shards = table_shards(
            paths,
            input_format,
            hypothesis_column=hypothesis_column,
            reference_columns=reference_columns,
            source_column=source_column,
            group_by=groups,
            quotes=quotes,
            **reading,
        )
        if fits and any(is_stream(shard.paths[0]) for shard in shards):
            raise ValueError("these metrics read the table twice; name a file, not a pipe")
    output = None if segments is None else Output(segments)
    return Job(shards, chosen, options, output, checkpoint, groups, engine).run()


def check_needs(
    metrics: Iterable[Metric], references: object, source: object, by_one: str, by_other: str
) -> None:
    """`by_one` and `by_other` are the flags that give references and the source."""
    for metric in metrics:
        if metric.needs_references and not references:
            unless = metric.instead_of_references
            raise ValueError(f"{metric.name} needs references; pass them with {by_one}{unless}")
        if metric.needs_sources and not source:
            raise ValueError(f"{metric.name} needs the source text; pass it with {by_other}")


def refuse_tables(paths: Sequence[FilePath], flag: str, only_parquet: bool = False) -> None:
    """Reading a table's lines as segments would give a number, and a wrong one."""
    for path in paths:
        if (form := format_of(path)) == "parquet" or (form and not only_parquet):
            raise ValueError(
                f"{name_of(path)} is named as a table; say which column holds the text with "
                f"{flag}, or if it has one segment a line, pipe it in"
            )


def _tuple(items: Any) -> tuple[Any, ...]:
    if items is None:
        return ()
    return (items,) if isinstance(items, str | os.PathLike) else tuple(items)
