"""Corpus scores that are built up batch by batch, as in a training loop."""

from __future__ import annotations

from functools import reduce
from operator import add
from threading import Lock
from typing import Any

from fastnlg.batch.batch_scorer import BatchScorer, Totals
from fastnlg.core.registry import Metrics, as_metrics
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.core.scoring import DEFAULT_METRICS
from fastnlg.text.batches import Batch
from fastnlg.text.inputs import Column


class Accumulator:
    """Gives exactly the scores of all its batches together, and keeps none of their text.

    Its size is constant, except with distinct-n, entropy or self-BLEU. Several threads can
    update one accumulator. It can be pickled, so processes can each fill one and send it to be
    merged.

    Args:
        metrics: As for `score`. One that needs a model or a table must already have it.
        skip_nulls: Skip and count the rows that have no hypothesis, instead of raising an error.
        language: The language of the text, such as "ja" or "en-ja", which chooses the tokenisers.
        threads: By default, as many as the process has CPUs.

    >>> accumulator = Accumulator(["rouge1"])
    >>> accumulator.update(["low tide"], ["low tide"])
    >>> accumulator.update(["high tide"], ["high water"])
    >>> accumulator.compute()["rouge1"].score, accumulator.segments
    (0.75, 2)
    """

    def __init__(
        self,
        metrics: Metrics = DEFAULT_METRICS,
        *,
        language: str | None = None,
        skip_nulls: bool = False,
        threads: int | None = None,
    ) -> None:
        chosen = as_metrics(metrics, language)
        for metric in chosen:
            metric.require_fitted("one batch")
        self._scorer = BatchScorer(chosen, threads, skip_nulls=skip_nulls)
        self._totals = Totals()
        self._warned: set[str] = set()
        self._lock = Lock()  # Held while the totals are replaced, but not during scoring.

    @property
    def segments(self) -> int:
        """How many rows have been scored."""
        return self._totals.segments

    @property
    def skipped(self) -> int:
        """How many rows have been skipped for having no hypothesis."""
        return self._totals.skipped

    def update(
        self, hypotheses: Column, references: Column | None = None, *, sources: Column | None = None
    ) -> None:
        """Add a batch, which may be empty. One that raises an error adds nothing."""
        totals, _ = self._scorer.score(Batch(hypotheses, references, sources))
        with self._lock:
            self._totals += totals

    def merge(self, *others: Accumulator) -> None:
        """Add all that other accumulators of the same metrics hold. They stay as they are."""
        for other in others:
            if not isinstance(other, Accumulator):
                raise TypeError(
                    f"cannot merge a value of type {type(other).__name__}; pass accumulators, "
                    "as in merge(*others)"
                )
            if other._settings() != self._settings():  # noqa: SLF001
                raise ValueError(
                    f"cannot merge an accumulator of {other._settings()} into one of "  # noqa: SLF001
                    f"{self._settings()}; give both the same metrics, in the same order"
                )
        with self._lock:
            self._totals = reduce(add, [other._totals for other in others], self._totals)  # noqa: SLF001

    def compute(self) -> Scores[Score]:
        """The results so far. They have no scores of segments, since those are not kept.

        Suspicious input is warned of here, once for each kind until the next `reset`.
        """
        return self._scorer.finish(self._totals, self._warned)[None]

    def reset(self) -> None:
        """Forget all batches."""
        with self._lock:
            self._totals, self._warned = Totals(), set()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=Lock())

    def __repr__(self) -> str:
        names = ", ".join(metric.name for metric in self._scorer.metrics)
        return f"<Accumulator of {names}: {self.segments:,} segments>"

    def _settings(self) -> list[tuple[str, str]]:
        return [(metric.name, metric.signature) for metric in self._scorer.metrics]
