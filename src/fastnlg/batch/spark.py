"""Scoring on Spark, through mapInArrow."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from fastnlg.base.extras import import_extra
from fastnlg.base.settings import thread_count
from fastnlg.batch.batch_scorer import BatchScorer
from fastnlg.batch.cluster import Step, Table, TableJob, parcel, unpacked
from fastnlg.core.registry import Metrics, as_metrics
from fastnlg.core.scores import Scores
from fastnlg.core.scoring import DEFAULT_METRICS

LOOPBACK = "127.0.0.1"


def local_session(threads: int | None = None) -> Any:
    """The running SparkSession, or else a new one in local mode, on loopback and with no web UI."""
    sql = _sql()
    if (running := sql.SparkSession.getActiveSession()) is not None:
        return running
    os.environ.setdefault("SPARK_LOCAL_IP", LOOPBACK)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    return (
        sql.SparkSession.builder.master(f"local[{thread_count(threads)}]")
        .config("spark.driver.host", LOOPBACK)
        .config("spark.driver.bindAddress", LOOPBACK)
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )


def score(
    frame: Any,
    metrics: Metrics = DEFAULT_METRICS,
    *,
    hypothesis_column: str,
    reference_column: str | None = None,
    source_column: str | None = None,
    group_by: str | None = None,
    language: str | None = None,
    skip_nulls: bool = False,
) -> Scores[Any]:
    """The corpus scores of a Spark DataFrame, exactly as `fastnlg.score` would give them.

    Args:
        reference_column: Holds a string, or an array of strings, in each row.
        group_by: Rows with one value in this column are scored as a corpus of their own.
        skip_nulls: Skip and count the rows that have no hypothesis, instead of raising an error.
        language: The language of the text, such as "ja" or "en-ja", which chooses the tokenisers.
    """
    scorer = BatchScorer(as_metrics(metrics, language), skip_nulls=skip_nulls, threads=1)
    job = TableJob(scorer, hypothesis_column, reference_column, source_column, group_by)
    job.check(frame.columns)
    return job.results(partial(_add_up, frame))


def with_scores(
    frame: Any,
    metrics: Metrics = DEFAULT_METRICS,
    *,
    hypothesis_column: str,
    reference_column: str | None = None,
    source_column: str | None = None,
    group_by: str | None = None,
    language: str | None = None,
    skip_nulls: bool = False,
) -> Any:
    """The DataFrame with a column of segment scores for each metric, null in skipped rows.

    The arguments are those of `score`. The result is lazy, but tables are counted at once.
    """
    scorer = BatchScorer(
        as_metrics(metrics, language), segments=True, skip_nulls=skip_nulls, threads=1
    )
    job = TableJob(scorer, hypothesis_column, reference_column, source_column, group_by)
    job.check(frame.columns)
    shared = _broadcast(frame, job.fitted(partial(_add_up, frame)))
    schema = _sql().types.StructType(list(frame.schema))
    for metric in scorer.metrics:
        schema.add(metric.name, "double")
    return _map_in_arrow(frame, lambda tables: map(shared.value.append_scores, tables), schema)


def _add_up(frame: Any, job: TableJob, step: Step, start: Any) -> Any:
    shared = _broadcast(frame, job)

    def score_partition(tables: Iterator[Table]) -> Iterator[Table]:
        total = sum((step(shared.value, table) for table in tables), start)
        yield from parcel(total).to_batches()

    needed = frame.drop(*(name for name in frame.columns if name not in job.columns))
    try:
        rows = _map_in_arrow(needed, score_partition, "parcel binary").collect()
    finally:
        shared.unpersist()
    return sum(map(unpacked, rows), start)


def _map_in_arrow(
    frame: Any, function: Callable[[Iterator[Table]], Iterator[Table]], schema: object
) -> Any:
    """mapInArrow reads a dot in a column's name as a path into a struct, so it is given others."""
    names = frame.columns
    return frame.toDF(*(f"column_{number}" for number in range(len(names)))).mapInArrow(
        lambda tables: function(table.rename_columns(names) for table in tables), schema
    )


def _broadcast(frame: Any, job: TableJob) -> Any:
    """Each worker unpickles it, and so its models, once."""
    return frame.sparkSession.sparkContext.broadcast(_ByValue(job))


class _ByValue:
    """Unpickles as the job. Broadcasts use plain pickle, which refuses a notebook's functions."""

    def __init__(self, job: TableJob) -> None:
        self._job = job

    def __reduce__(self) -> tuple[Any, ...]:
        cloudpickle = import_extra("pyspark.cloudpickle", "spark", "scoring on Spark")
        return pickle.loads, (cloudpickle.dumps(self._job),)


def _sql() -> Any:
    return import_extra("pyspark.sql", "spark", "scoring on Spark")
