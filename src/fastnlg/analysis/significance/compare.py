"""Is the difference real? Intervals and paired tests, from any metric's rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum, inf
from operator import sub

from fastnlg import _native
from fastnlg.analysis.significance.intervals import Interval, bootstrap_interval, unanimous_interval
from fastnlg.analysis.significance.pairing import on_shared_segments, resampled_rows
from fastnlg.analysis.significance.resampling import (
    BOOTSTRAP_UNITS,
    TIE,
    PairedTest,
    number_groups,
    two_sided_p,
)
from fastnlg.base.settings import thread_count
from fastnlg.core.metric import Metric
from fastnlg.core.registry import Metrics, as_metrics
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.core.scoring import DEFAULT_METRICS, score_systems
from fastnlg.text.inputs import Column


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(Score):
    """A Score with its uncertainty, and its test against the first system.

    Attributes:
        interval: The confidence interval of the score, from the bootstrap.
        test_signature: Every setting that affects the intervals and the p-value.
        difference: The score less the first system's. This and the next three are None for the
            first system itself.
        difference_interval: The confidence interval of the difference, from paired resamples. It
            is never corrected for multiple comparisons.
        p_value: The two-sided p-value, after the correction if one was asked for.
        uncorrected_p_value: The p-value before correction for multiple comparisons.
        significant: Whether `p_value` is at most 1 - confidence.
    """

    interval: tuple[float, float]
    test_signature: str
    difference: float | None = None
    difference_interval: tuple[float, float] | None = None
    p_value: float | None = None
    uncorrected_p_value: float | None = None
    significant: bool = False

    def __repr__(self) -> str:
        low, high = self.interval
        test = "" if self.p_value is None else f", p = {self.p_value:.3g}"
        return f"<Estimate {self.name} = {self.score:.4g} [{low:.4g}, {high:.4g}]{test}>"


def compare(
    systems: Mapping[str, Column],
    references: Column | None = None,
    metrics: Metrics = DEFAULT_METRICS,
    *,
    sources: Column | None = None,
    test: str = "auto",
    resamples: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
    correction: str | None = None,
    groups: Column | None = None,
    language: str | None = None,
    threads: int | None = None,
) -> Scores[Scores[Estimate]]:
    """Score each system with an interval, and test it against the first.

    Args:
        systems: Each system's hypotheses by its name. The first is the baseline.
        references: As for `score`; so are `metrics`, `sources` and `threads`.
        test: "auto" takes "randomization", which is exact, for fewer than 200 segments or groups,
            and the faster "bootstrap" from there on. On fewer, the bootstrap's p-value is never
            below that of randomisation. Intervals come from the bootstrap in every case.
        resamples: By default 1,000 for the bootstrap and 10,000 for randomisation.
        seed: The same seed gives the same numbers, whatever the number of threads.
        confidence: The level of the intervals. A p-value of at most 1 - confidence is significant.
        correction: "holm", "bonferroni" or "fdr" (Benjamini-Hochberg), over all tests of the call.
        groups: A label per segment, such as its document. Whole groups are then drawn or swapped.
        language: The language of the text, such as "ja" or "en-ja", which chooses the tokenisers.

    Returns:
        An Estimate for each system and metric, as `result[system][metric]`.

    >>> references = ["the ferry leaves at noon", "tickets are sold on board"] * 15
    >>> old = ["the ferry leaves at one", "tickets are sold here"] * 15
    >>> result = compare({"old": old, "same": old, "new": references}, references, ["rouge1"])
    >>> result["same"]["rouge1"].p_value, result["new"]["rouge1"]
    (1.0, <Estimate rouge1 = 1 [0.8843, 1], p = 0.0001>)
    """
    paired = PairedTest(
        test=test, resamples=resamples, seed=seed, confidence=confidence, correction=correction
    )
    chosen = resamplable(metrics, language)
    scores = score_systems(systems, references, chosen, sources=sources, threads=threads)
    numbers = number_groups(groups, next(iter(scores.values())).segment_count)
    return compare_scores(scores, chosen, paired, numbers, threads)


def resamplable(metrics: Metrics, language: str | None = None) -> list[Metric]:
    """`as_metrics`, refusing those that no resampling of rows can serve."""
    chosen = as_metrics(metrics, language)
    for metric in chosen:
        if not metric.sums_rows:
            raise ValueError(
                f"{metric.name} looks at the corpus as a whole, not at a sum over segments, and "
                "the segments that a resample repeats would bias it; leave it out here, and "
                "report its plain score"
            )
    return chosen


def compare_scores(
    scores: Mapping[str, Mapping[str, Score]],
    metrics: Sequence[Metric],
    paired: PairedTest,
    groups: Sequence[int],
    threads: int | None,
) -> Scores[Scores[Estimate]]:
    """`compare` for systems that have been scored with the same metrics on the same segments."""
    by_metric = [
        _estimate(metric, [own[metric.name] for own in scores.values()], paired, groups, threads)
        for metric in metrics
    ]

    p_values = [found.p_value for row in by_metric for found in row if found.p_value is not None]
    corrected = iter(paired.corrected(p_values))
    for row in by_metric:
        for index in range(1, len(row)):
            p_value = next(corrected)
            row[index] = replace(row[index], p_value=p_value, significant=p_value <= paired.alpha)
    return Scores(zip(scores, map(Scores.of, zip(*by_metric, strict=True)), strict=True), "system")


def _estimate(
    metric: Metric,
    scores: Sequence[Score],
    paired: PairedTest,
    groups: Sequence[int],
    threads: int | None,
) -> list[Estimate]:
    """One metric's results for each system, with uncorrected p-values."""
    scores = on_shared_segments(scores)
    formula = scores[0].statistics.formula
    rows, groups = resampled_rows(scores, groups)
    units = max(groups) + 1 if groups else len(rows[0])
    paired = paired.on(units)
    resampler = _native.Resampler(
        formula.native, formula.output, rows, groups, thread_count(threads)
    )
    drawn = paired.resampled("bootstrap", resampler.bootstrap, len(scores))
    swapped = None
    if len(scores) > 1 and (paired.test == "randomization" or units < BOOTSTRAP_UNITS):
        swapped = paired.resampled("randomization", resampler.randomize, len(scores))

    effective = _effective_units(groups) if groups else units
    intervals = _Intervals(metric, effective, float(paired.confidence))
    signature = paired.signature(groups)
    estimates = [
        Estimate(
            s.name,
            s.statistics,
            s.rows,
            interval=intervals.of_score(s.score, values),
            test_signature=signature,
        )
        for s, values in zip(scores, drawn, strict=True)
    ]
    for index in range(1, len(scores)):
        differences = list(map(sub, drawn[index], drawn[0]))
        pair = scores[0].score, scores[index].score
        # Of the 2^units ways to swap, none and all are always as extreme as what was observed.
        p_value = 0.5 ** (units - 1)
        if swapped:
            p_value = max(p_value, two_sided_p(swapped[index], 0, *pair))
        if paired.test == "bootstrap":
            centre = fsum(differences) / len(differences)
            p_value = max(p_value, two_sided_p(differences, centre, *pair))
        low, high = intervals.of_difference(*pair, differences)
        if not any(differences) and min(drawn[0]) < max(drawn[0]):
            low = high = 0.0  # Scores that vary do not all coincide by chance.
        if p_value > paired.alpha:  # An interval must not claim more than the test does.
            low, high = min(low, 0.0), max(high, 0.0)
        estimates[index] = replace(
            estimates[index],
            difference=pair[1] - pair[0],
            difference_interval=(low, high),
            p_value=p_value,
            uncorrected_p_value=p_value,
        )
    return estimates


def _effective_units(groups: Sequence[int]) -> int:
    """Kish's (1965) number of equal groups that would tell as much as these, and at least 2."""
    return max(2, len(groups) ** 2 // sum(size * size for size in Counter(groups).values()))


@dataclass(frozen=True)
class _Intervals:
    """The intervals of one metric on one test set, kept within what the metric can give."""

    metric: Metric
    units: int
    confidence: float

    def of_score(self, score: float, resampled: Sequence[float]) -> Interval:
        low, high = self._of(score, resampled, abs(score), self.metric.usual_range)
        least, most = self.metric.range
        return min(score, max(low, float(least))), max(score, min(high, float(most)))

    def of_difference(self, first: float, second: float, resampled: Sequence[float]) -> Interval:
        usual, widest = (high - low for low, high in (self.metric.usual_range, self.metric.range))
        size = max(abs(first), abs(second))
        low, high = self._of(second - first, resampled, size, (-usual, usual))
        return max(low, -float(widest)), min(high, float(widest))

    def _of(
        self, value: float, resampled: Sequence[float], size: float, ends: Interval
    ) -> Interval:
        if self.units == 1:
            return -inf, inf
        if max(resampled) - min(resampled) <= TIE * size:
            return unanimous_interval(value, self.units, self.confidence, ends)
        return bootstrap_interval(value, resampled, self.units, self.confidence)
