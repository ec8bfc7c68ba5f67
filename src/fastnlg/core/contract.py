"""The contract of a metric: what it says about itself, and the hooks that it fills in.

docs/own-metrics.md explains it with an example. The calls that users make are in metric.py.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from fastnlg import _native
from fastnlg.base.settings import check_fields, check_string, checked
from fastnlg.base.signature import Described, format_settings
from fastnlg.core.formula import Formula
from fastnlg.core.measurement import Measurement
from fastnlg.core.score import Score
from fastnlg.core.statistics import Statistics
from fastnlg.text.inputs import Corpus

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass(frozen=True, kw_only=True)
class MetricContract(Described):
    """All that the library needs of a metric. A subclass may set any property as a plain value."""

    name: str = checked("", check_string)
    raw_references: bool = False

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "name", self.name or self.default_name)

    # Measuring. A metric gives either `measure_corpora` or `kernel`.

    def measure_corpora(self, corpora: Sequence[Corpus], threads: int) -> Iterable[Measurement]:
        """Give the rows of each corpus. The corpora have the same references and sources."""
        raise NotImplementedError(f"{type(self).__name__} has no measure_corpora and no kernel")

    def kernel(self) -> _native.Kernel | None:
        """The C++ kernel that gives the rows instead, sharing its tokens with other kernels."""
        return None

    @property
    def value_names(self) -> Sequence[str]:
        """The columns of a row under the default formula: the score, and then its parts."""
        return ("value",)

    def formula(self) -> Formula:
        """How summed rows become a score. By default it is the mean of their first value."""
        return Formula("mean", columns=self.value_names)

    def settings(self) -> dict[str, object]:
        """What the signature shows. By default that is every field that is not None."""
        ordered = sorted(fields(self), key=lambda field: field.kw_only is True)
        hidden = ("name", "raw_references", "language")
        return {f.name: getattr(self, f.name) for f in ordered if f.name not in hidden}

    # What the scores mean.

    @property
    def default_name(self) -> str:
        """The key of its results, unless it is given a name."""
        return type(self).__name__.lower()

    @property
    def range(self) -> tuple[float, float]:
        """The lowest and the highest possible score."""
        return -math.inf, math.inf

    @property
    def usual_range(self) -> tuple[float, float]:
        """The range, except that an error rate ends at the score of empty output."""
        return self.range

    @property
    def higher_is_better(self) -> bool:
        """False for error rates, perplexity and their like."""
        return True

    # The parts of the score whose direction is the opposite of the score's.
    reversed_parts: ClassVar[tuple[str, ...]] = ()

    # False for the few metrics, such as self-BLEU, that look at a corpus as a whole.
    sums_rows: ClassVar[bool] = True

    # Whether a segment's score depends on the other hypotheses.
    compares_segments: ClassVar[bool] = False

    @property
    def may_change(self) -> bool:
        """Whether it holds a neural model, whose weights its owner may be training."""
        return False

    # What it reads.

    @property
    def needs_references(self) -> bool:
        """Whether it reads references, to compare with or to fit on."""
        return True

    @property
    def needs_sources(self) -> bool:
        """Whether it reads each segment's input, such as a source text or a dialogue context."""
        return False

    @property
    def takes_tokens(self) -> bool:
        """Whether input may come as Tokens."""
        return False

    @property
    def refuses_undecoded(self) -> bool:
        """Whether a corpus that is full of subword pieces or special tokens is an error."""
        return False

    @property
    def drops_markers(self) -> bool:
        """Whether it ignores <s> and </s> around a text, so that they need no decoding."""
        return False

    def for_language(self, language: str) -> Self:
        """This metric for text in that language, unless it has a language already."""
        return self

    def check_ready(self) -> None:
        """Raise a ValueError if it lacks something that it needs to run, such as a model."""

    def review(self, result: Score) -> None:
        """Raise a ValueError if a whole corpus's result means nothing, or warn if it is odd."""

    # Fitting on the references.

    @property
    def needs_fitting(self) -> bool:
        """Whether it lacks its model or table, and so fits one on each corpus that it scores."""
        return False

    # True for a table, which each group of rows gets anew. A model is one for all groups.
    fits_each_group: ClassVar[bool] = False

    @property
    def instead_of_references(self) -> str:
        """The end of the error that asks for references, which offers another way."""
        return ", or give it a fitted model" if self.needs_fitting else ""

    def count_references(self, corpus: Corpus, threads: int) -> Any:
        """What fitting needs of these references. The counts of batches must add with `+`."""
        raise NotImplementedError

    def with_counts(self, counts: Any, threads: int) -> Self:
        """A copy that has been fitted on the counts of all the references."""
        raise NotImplementedError

    # Serving as a reward.

    def for_reward(self) -> Self:
        """This metric with the settings that suit single, short completions."""
        return self

    @property
    def reward_range(self) -> tuple[float, float]:
        """The lowest and the highest score that the rewards from 0 to 1 cover."""
        return self.usual_range

    @property
    def reward_ceiling(self) -> Literal["fixed", "segment", "reference"]:
        """Whether a perfect answer's score is fixed, or depends on the segment or the reference."""
        return "fixed"

    # What follows from the above.

    @property
    def signature(self) -> str:
        """Every setting that affects the number. A Score's adds what depends on the corpus."""
        return self._describe() if self.may_change else self._lasting_signature

    def result_of(self, measured: Measurement, references: int | None, threads: int) -> Score:
        """The result of a corpus that has so many references for each segment."""
        rows, totals, notices = measured
        return Score(self.name, self.statistics_of(totals, len(rows), references, notices), rows)

    def statistics_of(self, *counts: Any) -> Statistics:
        """Statistics with these totals, segments, references and notices."""
        direction = self.higher_is_better, self.reversed_parts
        return Statistics(self.formula(), self.signature, *direction, *counts)

    def require_fitted(self, scope: str) -> None:
        """Refuse to go on without a model, where one fitted on `scope` would be misleading."""
        self.check_ready()
        if self.needs_fitting:
            raise ValueError(
                f"{self.name} has no model or table, and one fitted on {scope} would give it a "
                "scale of its own; pass one in, or use metric.fitted(all_references)"
            )

    def _describe(self) -> str:
        settings = {**self.settings(), "raw_references": self.raw_references or None}
        return f"{type(self).__name__}|{format_settings(settings)}".rstrip("|")

    @cached_property
    def _lasting_signature(self) -> str:
        return self._describe()
