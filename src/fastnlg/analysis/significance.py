"""Is the difference real? Intervals and paired tests, from any metric's rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum
from operator import sub

from fastnlg import _native
from fastnlg.analysis.pairing import on_shared_segments, resampled_rows, resampled_units
from fastnlg.analysis.resampling import PairedTest, number_groups, two_sided_p
from fastnlg.core.errors import warn
from fastnlg.core.inputs import Column
from fastnlg.core.metric import Metric
from fastnlg.core.registry import as_metrics
from fastnlg.core.result import Score
from fastnlg.core.scoring import DEFAULT_METRICS, ByName, score_systems
from fastnlg.core.settings import thread_count

# With fewer segments or groups, the bootstrap rejects far more often than its level says.
FEW_UNITS = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(Score):
    """A Score with its uncertainty, and its test against the first system.

    Attributes:
        interval: The bootstrap's percentile interval of the score.
        test_signature: Every setting that affects the intervals and the p-value.
        difference: The score less the first system's. This and the next three are None for the
            first system itself.
        difference_interval: The interval of that, from paired resamples. It is never corrected.
        p_value: Two-sided, and after the correction if one was asked for.
        uncorrected_p_value: Before it.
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
    metrics: str | Metric | Iterable[str | Metric] = DEFAULT_METRICS,
    *,
    sources: Column | None = None,
    test: str = "bootstrap",
    resamples: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
    correction: str | None = None,
    groups: Column | None = None,
    threads: int | None = None,
) -> dict[str, ByName[Estimate]]:
    """Score each system with an interval, and test it against the first.

    Args:
        systems: Each system's hypotheses by its name. The first is the baseline.
        references: As for `score`; so are `metrics`, `sources` and `threads`.
        test: "bootstrap" or "randomization". Intervals come from the bootstrap in both cases.
        resamples: By default 1,000 for the bootstrap and 10,000 for randomisation.
        seed: The same seed gives the same numbers, whatever the number of threads.
        confidence: Of the intervals. A p-value of at most 1 - confidence is significant.
        correction: "holm", "bonferroni" or "fdr" (Benjamini-Hochberg), over all tests of the call.
        groups: A label per segment, such as its document. Whole groups are then drawn or swapped.

    >>> references = ["the ferry leaves at noon", "tickets are sold on board"] * 15
    >>> old = ["the ferry leaves at one", "tickets are sold here"] * 15
    >>> result = compare({"old": old, "same": old, "new": references}, references, ["rouge1"])
    >>> result["same"]["rouge1"].p_value, result["new"]["rouge1"]
    (1.0, <Estimate rouge1 = 1 [1, 1], p = 0.000999>)
    """
    paired = PairedTest(
        test=test, resamples=resamples, seed=seed, confidence=confidence, correction=correction
    )
    scores = score_systems(
        systems, references, resamplable(metrics), sources=sources, threads=threads
    )
    numbers = number_groups(groups, _segment_count(scores))
    return compare_scores(scores, paired, numbers, threads)


def resamplable(metrics: str | Metric | Iterable[str | Metric]) -> list[Metric]:
    """`as_metrics`, refusing those that no resampling of rows can serve."""
    chosen = as_metrics(metrics)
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
    paired: PairedTest,
    groups: Sequence[int],
    threads: int | None,
) -> dict[str, ByName[Estimate]]:
    """`compare` for systems that have been scored with the same metrics on the same segments."""
    first = next(iter(scores.values()))
    by_metric = [
        _estimate([system[name] for system in scores.values()], paired, groups, threads)
        for name in first
    ]

    p_values = [found.p_value for row in by_metric for found in row if found.p_value is not None]
    corrected = iter(paired.corrected(p_values))
    for row in by_metric:
        for index in range(1, len(row)):
            p_value = next(corrected)
            row[index] = replace(row[index], p_value=p_value, significant=p_value <= paired.alpha)

    rejected = [found for row in by_metric for found in row if found.significant]
    units = min((resampled_units(found, groups) for found in rejected), default=FEW_UNITS)
    if paired.test == "bootstrap" and units < FEW_UNITS:
        unit = "groups" if groups else "segments"
        warn(
            f"with only {units} {unit}, the bootstrap's intervals are too narrow and its p-values "
            "too small; test='randomization' gives valid p-values at any size"
        )
    return dict(zip(scores, map(ByName, zip(*by_metric, strict=True)), strict=True))


def _segment_count(scores: Mapping[str, Mapping[str, Score]]) -> int:
    return next(len(score.rows) for system in scores.values() for score in system.values())


def _estimate(
    scores: Sequence[Score], paired: PairedTest, groups: Sequence[int], threads: int | None
) -> list[Estimate]:
    """One metric's results for each system, with uncorrected p-values."""
    scores = on_shared_segments(scores)
    formula = scores[0].statistics.formula
    rows, groups = resampled_rows(scores, groups)
    resampler = _native.Resampler(
        formula.native, formula.output, rows, groups, thread_count(threads)
    )
    drawn = paired.resampled("bootstrap", resampler.bootstrap, len(scores))
    swapped = None
    if paired.test == "randomization" and len(scores) > 1:
        swapped = paired.resampled("randomization", resampler.randomize, len(scores))

    signature = paired.signature(groups)
    estimates = [
        Estimate(
            s.name, s.statistics, s.rows, interval=paired.interval(v), test_signature=signature
        )
        for s, v in zip(scores, drawn, strict=True)
    ]
    for index in range(1, len(scores)):
        differences = list(map(sub, drawn[index], drawn[0]))
        pair = scores[0].score, scores[index].score
        if swapped:
            p_value = two_sided_p(swapped[index], 0, *pair)
        else:
            p_value = two_sided_p(differences, fsum(differences) / len(differences), *pair)
        estimates[index] = replace(
            estimates[index],
            difference=pair[1] - pair[0],
            difference_interval=paired.interval(differences),
            p_value=p_value,
            uncorrected_p_value=p_value,
        )
    return estimates
