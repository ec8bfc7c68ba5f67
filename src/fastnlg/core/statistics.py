"""The totals of a corpus's rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import add

from fastnlg.base.signature import format_settings
from fastnlg.base.version import __version__
from fastnlg.core.formula import Formula


@dataclass(frozen=True)
class Statistics:
    """All that a metric needs to know of a corpus, in constant size.

    Adding the statistics of two corpora gives exactly those of the joined corpus, in any order.

    >>> from fastnlg import ROUGE
    >>> rouge = ROUGE(1)
    >>> first = rouge.statistics(["low tide"], ["low tide"])
    >>> second = rouge.statistics(["high tide"], ["high water"])
    >>> (first + second).score, (first + second).segments
    (0.75, 2)

    Attributes:
        settings: The metric and its settings: the part of the signature that must agree in a sum.
        totals: The sum of each column of the rows. Real values are in fixed point.
        segments: How many rows were summed.
        references: How many each segment has: None if that varies, 0 if the metric reads none.
        notices: How many segments failed each of the tests on input.
        fitted_in_hand: Whether the metric's model was fitted on this very corpus.
        higher_is_better: Whether a higher score means better output.
        reversed_parts: The parts that run the other way, as word information preserved does in WER.
    """

    formula: Formula = field(repr=False, compare=False)
    settings: str
    higher_is_better: bool = field(compare=False)
    reversed_parts: tuple[str, ...] = field(repr=False, compare=False)
    totals: tuple[int, ...]
    segments: int
    references: int | None
    notices: Mapping[str, int] = field(repr=False, compare=False)
    fitted_in_hand: bool = False

    @property
    def score(self) -> float:
        """The score of the corpus whose rows were summed."""
        return self.formula.corpus(self.totals, self.segments)

    @property
    def failures(self) -> dict[str, int]:
        """How many segments got no score, by cause. Only a judge, or a Blend of one, has any."""
        return self.formula.failures(self.totals)

    @property
    def scored(self) -> int:
        """How many segments the score rests on: all that did not fail."""
        return self.segments - sum(self.failures.values())

    @property
    def counts(self) -> dict[str, int]:
        """The totals by the names of their columns."""
        return dict(zip(self.formula.columns, self.totals, strict=True))

    @property
    def parts(self) -> dict[str, Statistics]:
        """The statistics of each value that the score is made of."""
        return {
            part: replace(
                self,
                formula=formula,
                settings=f"{self.settings}|part:{part}",
                higher_is_better=self.higher_is_better != (part in self.reversed_parts),
            )
            for part, formula in self.formula.parts.items()
        }

    @property
    def signature(self) -> str:
        """`settings`, and what depends on the corpus and the release."""
        context = {
            "fit": "references-in-hand" if self.fitted_in_hand else None,
            "nrefs": "var" if self.references is None else self.references or None,
            "scored": f"{self.scored}/{self.segments}" if self.failures else None,
            "version": __version__,
        }
        return f"{self.settings}|{format_settings(context)}"

    def __add__(self, other: Statistics) -> Statistics:
        if not isinstance(other, Statistics):
            return NotImplemented
        if self.fitted_in_hand or other.fitted_in_hand:
            raise ValueError(
                "these statistics come from a model fitted on one batch's references, so each "
                "batch has its own scale; use metric.fitted(all_references) for every batch"
            )
        if self.settings != other.settings:
            raise ValueError(
                f"cannot add statistics of {self.settings} to those of {other.settings}; "
                "compute both with the same metric"
            )
        return replace(
            self,
            totals=tuple(map(add, self.totals, other.totals)),
            segments=self.segments + other.segments,
            notices=Counter(self.notices) + Counter(other.notices),
            references=self.references if self.references == other.references else None,
        )

    def __radd__(self, start: int) -> Statistics:
        """Lets `sum` start from 0."""
        return self if start == 0 else NotImplemented
