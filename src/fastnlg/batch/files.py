"""Scoring files of any size."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from fastnlg.batch.jobs import Job
from fastnlg.batch.shard_scorer import Output
from fastnlg.core.metric import Metric
from fastnlg.core.registry import Metrics, as_metrics
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.core.scoring import DEFAULT_METRICS
from fastnlg.io.files import CHUNK_BYTES, WHOLE, FilePath
from fastnlg.io.reader import Paths, Reader
from fastnlg.io.shards import SYSTEM


def score_files(
    hypotheses: Paths,
    references: Paths = (),
    metrics: Metrics = DEFAULT_METRICS,
    *,
    segments: FilePath | None = None,
    parts: bool = False,
    language: str | None = None,
    checkpoint: FilePath | None = None,
    engine: str = "local",
    threads: int | None = None,
    **reading: Any,
) -> list[Scores[Score]]:
    """Score files of any format in chunks, to the very numbers of `fastnlg.score`.

    There is a result for each system, or for each group of its rows.

    Args:
        hypotheses: Paths, globs or folders. Each is a system, except that tables which hold their
            own references are together one corpus.
        references: Files of references. If they are globs of line files, each glob of
            `hypotheses` is one system, whose files pair up with theirs by their numbers.
        metrics: As for `score`.
        segments: A file for each row's scores, in input order: .parquet, .csv, .json, .jsonl, or
            else tab-separated. "-" is standard output. An input or a read-only file is refused.
        parts: Give that file a column for each part of a score too, such as a judge's dimensions.
        language: The language of the text, such as "ja" or "en-ja", which chooses the tokenisers.
        checkpoint: A folder for the results of finished files, from which the same call goes on
            after it was stopped. With `segments`, there is by default one beside that file.
        engine: "ray" gives each file to one of Ray's workers, which must see the same paths.
        threads: By default, as many as the process has CPUs.
        reading: The keywords of `Reader`, such as `hypothesis_column`, `group_by` and `keep`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "answers.csv")
    ...     _ = path.write_text("output,answer\\nlow tide,low tide\\nhigh tide,high water\\n")
    ...     [result] = score_files(path, hypothesis_column="output", reference_column="answer")
    >>> result["rouge1"].score, result.segment_count
    (0.75, 2)
    """
    chosen, reader = as_metrics(metrics, language), Reader(hypotheses, references, **reading)
    if reader.keep and segments is None:
        raise ValueError("--keep passes columns to the file of --segments; name one, or drop it")
    if reader.groups or reader.ratings or reader.rating_column:
        raise ValueError("a plain score uses no documents or ratings; see compare and correlate")
    check_needs(chosen, reader)
    # Such a metric scores each segment against all others.
    whole = bool(segments) and any(metric.compares_segments for metric in chosen)
    fits = any(metric.needs_fitting for metric in chosen)
    shards = reader.shards(read_twice=fits, size=WHOLE if whole else CHUNK_BYTES)
    options = {
        "skip_nulls": reader.skip_nulls,
        "threads": threads,
        "parts": parts,
        "whole": whole and not reader.has_tables and len({s.system for s in shards}) == len(shards),
    }
    output = None if segments is None else Output(segments)
    alike = not (reader.skip_missing_ids or SYSTEM in shards[0].group_names)
    return Job(shards, chosen, options, output, checkpoint, engine, alike).run()


def check_needs(metrics: Iterable[Metric], reader: Reader) -> None:
    """Refuse a job that lacks the references or the sources that a metric reads."""
    if not reader.hypothesis_column and reader.has_tables and not reader.references:
        return  # The reader has a better error: it lists the table's columns.
    flags = (
        ("--reference-column or -r", "--source-column")
        if reader.hypothesis_column
        else ("-r", "-s")
    )
    for metric in metrics:
        if metric.needs_references and not reader.has_references:
            unless = metric.instead_of_references
            raise ValueError(f"{metric.name} needs references; pass them with {flags[0]}{unless}")
        if metric.needs_sources and not reader.has_sources:
            raise ValueError(f"{metric.name} needs the source text; pass it with {flags[1]}")
