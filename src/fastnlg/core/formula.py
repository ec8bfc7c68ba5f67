"""The function from summed rows to a score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from fastnlg import _native
from fastnlg.base.arrays import Values
from fastnlg.base.settings import thread_count


class Formula:
    """A formula that a file of cpp/metrics registers, and which of its outputs is the score.

    It holds plain values and no model, so statistics that carry it stay small and picklable.
    """

    def __init__(self, name: str, /, part: str | None = None, **options: object) -> None:
        self._name = name
        self._options = options
        self._part = part
        self.native = _native.Formula(name, **options)
        self.output = 0 if part is None else 1 + self.native.parts.index(part)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Formula, self._name, self._part, **self._options), ()

    @property
    def columns(self) -> list[str]:
        return self.native.columns

    @property
    def parts(self) -> dict[str, Formula]:
        return {part: Formula(self._name, part, **self._options) for part in self.native.parts}

    def failures(self, totals: Sequence[float]) -> dict[str, int]:
        """How many of the summed segments have no value, by cause."""
        return {}

    def corpus(self, totals: Sequence[float], segments: int) -> float:
        return self.native.corpus(totals, segments, self.output)

    def segment(self, row: Sequence[float]) -> float:
        return self.native.segment(row, self.output)

    def segments(self, rows: _native.Rows) -> Values:
        import numpy as np

        scores = np.empty(len(rows))
        self.native.segments(rows, self.output, scores.data, thread_count(None))
        return scores


def describe_failures(failures: Mapping[str, int]) -> str:
    return ", ".join(f"{cause}: {count}" for cause, count in failures.items())
