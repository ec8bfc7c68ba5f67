"""The one scorer behind files, the accumulator, Ray and Spark."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from fastnlg import _native
from fastnlg.base.settings import check_flag, thread_count
from fastnlg.base.signature import Described
from fastnlg.batch.totals import ReferenceCounts, Totals
from fastnlg.core.metric import Metric
from fastnlg.core.pooled import PooledMetric
from fastnlg.core.registry import as_metrics
from fastnlg.core.result import Score
from fastnlg.core.shared_pass import SharedPass
from fastnlg.core.statistics import Statistics
from fastnlg.text.batches import Batch, Group, split_batch
from fastnlg.text.inputs import Corpus
from fastnlg.text.notices import report_notices

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@runtime_checkable
class Counting(Protocol):
    """A metric that is fitted on counts of the references, which add up across batches."""

    def _count_references(self, corpus: Corpus, threads: int) -> Any: ...

    def _with_counts(self, counts: Any) -> Metric: ...


class Scored(NamedTuple):
    """`segments` has, if asked for, each row's score by metric name: NaN if skipped or failed."""

    totals: Totals
    segments: dict[str, NDArray[np.float64]]


@dataclass(frozen=True)
class BatchScorer(Described):
    """Scores a corpus batch by batch, to the very numbers of `fastnlg.score`. Picklable.

    Each group is a corpus of its own, with its own CIDEr and NIST tables. Batches give no warnings:
    `finish` gives those of the whole job.

    Attributes:
        segments: Also give the score of each row.
        skip_nulls: Skip and count the rows that have no hypothesis; else they raise a RowError.
        statistics: With `segments`, also give each column of the rows, as "name.column".
        parts: With `segments`, also give each part of the scores, as "name.part".
        whole: A batch holds all of its corpus.

    >>> batches = [Batch(["low tide"], ["low tide"]), Batch(["high tide"], ["high water"])]
    >>> scorer = BatchScorer.of(["rouge1", "nist"]).fitted(batches)
    >>> totals = sum((scorer.score(batch).totals for batch in batches), Totals())
    >>> scorer.finish(totals)[None]["rouge1"].score
    0.75
    """

    metrics: tuple[Metric, ...]
    segments: bool = False
    skip_nulls: bool = False
    threads: int | None = None
    statistics: bool = False
    whole: bool = False
    by_group: Mapping[Group, tuple[Metric, ...]] | None = field(default=None, repr=False)
    parts: bool = False

    @classmethod
    def of(
        cls,
        metrics: str | Metric | Iterable[str | Metric],
        language: str | None = None,
        **options: Any,
    ) -> BatchScorer:
        """From metrics as `fastnlg.score` takes them."""
        return cls(tuple(as_metrics(metrics, language)), **options)

    def __post_init__(self) -> None:
        check_flag("segments", self.segments)
        check_flag("skip_nulls", self.skip_nulls)
        thread_count(self.threads)
        for metric in self.metrics:
            if metric.needs_fitting and not isinstance(metric, Counting):
                raise ValueError(
                    f"{metric.name} has no model, and cannot fit one on references that come in "
                    "batches; give it one from 'fastnlg amfm fit' or 'fastnlg lm train', or in "
                    "Python pass metric.fitted(sample_of_references)"
                )
            compares = isinstance(metric, PooledMetric) and metric.compares_segments
            if compares and self.segments and not self.whole:
                raise ValueError(
                    f"{metric.name} scores a segment against all others, which a batch does not "
                    "hold; ask for its corpus score alone, or score in memory"
                )

    # The first pass, which only CIDEr, NIST and their like need.

    @property
    def needs_counts(self) -> bool:
        """Whether all references must go through `count` before any batch can be scored."""
        return self.by_group is None and bool(self._counting)

    def count(self, batch: Batch | Corpus) -> ReferenceCounts:
        """Add these up over all batches, and pass the sum to `with_counts`."""
        threads, piles = thread_count(self.threads), {}
        for group, _, corpus in split_batch(batch, self.skip_nulls):
            self._check_columns(corpus)
            counts = (metric._count_references(corpus, threads) for metric in self._counting)
            piles[group] = tuple(((len(corpus), found),) for found in counts)
        return ReferenceCounts(piles)

    def with_counts(self, counts: ReferenceCounts) -> BatchScorer:
        by_group = {}
        for group in counts.piles:
            tables = iter(counts.tables(group))
            by_group[group] = tuple(
                m._with_counts(next(tables)) if m.needs_fitting and isinstance(m, Counting) else m
                for m in self.metrics
            )
        return replace(self, by_group=by_group)

    def fitted(self, batches: Iterable[Batch]) -> BatchScorer:
        """A scorer that is ready to score. `batches` is read only if `needs_counts`."""
        if not self.needs_counts:
            return self
        return self.with_counts(sum(map(self.count, batches), ReferenceCounts()))

    # The second pass.

    def score(self, batch: Batch | Corpus) -> Scored:
        """Add the totals up over all batches, and pass the sum to `finish`."""
        split, threads = split_batch(batch, self.skip_nulls), thread_count(self.threads)
        segments = self._blank_segments(split.size) if self.segments else {}
        statistics: dict[Group, tuple[Statistics, ...]] = {}
        notices: Counter[tuple[str, str]] = Counter()
        for group, rows, corpus in split:
            self._check_columns(corpus)
            statistics[group] = ()
            for result, counts in self._pass(group).measure(corpus, threads):
                # The tables are the whole job's, so these may be added; `finish` marks the sum.
                statistics[group] += (replace(result.statistics, fitted_in_hand=False),)
                notices.update({(result.name, kind): count for kind, count in counts.items()})
                if self.segments:
                    for name, values in self._segment_values(result):
                        segments[name][... if rows is None else rows] = values
        skipped = len(split.skipped)
        return Scored(Totals(statistics, notices, split.size - skipped, skipped), segments)

    def finish(
        self, totals: Totals, warned: set[str] | None = None
    ) -> dict[Group, dict[str, Statistics]]:
        """The results by group and metric name, and the job's warnings.

        Args:
            warned: The kinds of warning to leave out. Those now given are added to it.
        """
        if not totals.segments:
            skipped = f" but {totals.skipped} null ones" if totals.skipped else ""
            raise ValueError(f"there are no hypotheses{skipped}; pass at least one")
        warned = set() if warned is None else warned
        found = [(name, {k: n}) for (name, k), n in totals.notices.items() if k not in warned]
        warned |= report_notices(found, totals.segments)
        return {group: self._results(found) for group, found in totals.statistics.items()}

    def _results(self, statistics: Sequence[Statistics]) -> dict[str, Statistics]:
        results = {}
        for metric, found in zip(self.metrics, statistics, strict=True):
            found = replace(found, fitted_in_hand=True) if metric.needs_fitting else found
            metric._review(Score(metric.name, found, _native.Rows(b"", 1)))
            results[metric.name] = found
        return results

    def _check_columns(self, corpus: Corpus) -> None:
        for metric in self.metrics:
            metric._check_columns(corpus)

    def _blank_segments(self, size: int) -> dict[str, NDArray[np.float64]]:
        import numpy as np

        names = [metric.name for metric in self.metrics]
        if self.parts:
            names += [f"{m.name}.{part}" for m in self.metrics for part in m._formula().parts]
        if self.statistics:
            names += [f"{m.name}.{column}" for m in self.metrics for column in m._formula().columns]
        return {name: np.full(size, np.nan) for name in names}

    def _segment_values(self, result: Score) -> Iterator[tuple[str, NDArray[Any]]]:
        import numpy as np

        yield result.name, result.segments
        if self.parts:
            yield from ((part.name, part.segments) for part in result.parts.values())
        if self.statistics:
            names = (f"{result.name}.{column}" for column in result.statistics.formula.columns)
            yield from zip(names, np.asarray(result.rows).T, strict=True)

    def _pass(self, group: Group) -> SharedPass:
        if not self._counting:
            return self._common_pass
        if self.by_group is None or group not in self.by_group:
            raise ValueError(
                "these references were not there when the tables were counted; "
                "the input must be the same in both passes"
            )
        return SharedPass(self.by_group[group], [metric.needs_fitting for metric in self.metrics])

    @cached_property
    def _common_pass(self) -> SharedPass:
        return SharedPass(self.metrics)

    @cached_property
    def _counting(self) -> list[Counting]:
        return [m for m in self.metrics if m.needs_fitting and isinstance(m, Counting)]
