"""The verdict of a regression check, and how it reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from fastnlg.analysis.significance.compare import Estimate
from fastnlg.analysis.significance.resampling import TIE
from fastnlg.base.settings import check_number
from fastnlg.core.metric import Metric

Tolerance: TypeAlias = "float | Mapping[str, float]"

FALLS_SHOWN = 5
EXCERPT = 200


class Fall(NamedTuple):
    """A segment that got worse: its index from 0, its two scores, and its hypothesis now."""

    segment: int
    before: float
    now: float
    hypothesis: str | list[str]


@dataclass(frozen=True)
class Verdict:
    """How one metric fared.

    Attributes:
        now: It holds the difference from the baseline, and the p-value.
        loss: How much worse the score is, whichever way the metric points; negative if better.
        falls: The segments that lost most, worst first.
        group: The label of the segments that it is about, or "" for the whole test set.
    """

    before: Estimate
    now: Estimate
    loss: float
    tolerance: float
    falls: tuple[Fall, ...]
    group: str = ""

    @property
    def exceeds_tolerance(self) -> bool:
        """Whether the loss is larger than the tolerance, be it significant or not."""
        return self.loss > self.tolerance + TIE * abs(self.before.score)

    @property
    def regressed(self) -> bool:
        """Whether the loss is both significant and larger than the tolerance."""
        return self.now.significant and self.exceeds_tolerance

    @property
    def outcome(self) -> str:
        if not self.now.significant:
            return "no significant change"
        if self.regressed:
            return "WORSE"
        return "better" if self.loss < 0 else "within tolerance"


@dataclass(frozen=True, repr=False)
class CheckResult:
    """A verdict by metric name. It is true if the check passed, and prints as a summary."""

    verdicts: Mapping[str, Verdict]

    @property
    def regressions(self) -> list[str]:
        """The names of the metrics that failed."""
        return [name for name, verdict in self.verdicts.items() if verdict.regressed]

    @property
    def passed(self) -> bool:
        """Whether no metric regressed."""
        return not self.regressions

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.summary()

    def summary(self, lines: Sequence[int] | None = None) -> str:
        """The verdicts and the falls. `lines` has each segment's line, if it came from a file."""
        failed = self.regressions
        text = [f"FAILED: {', '.join(failed)} got worse" if failed else "passed", ""]
        width = max(map(len, self.verdicts))
        for name, verdict in self.verdicts.items():
            found = verdict.now.statistics
            part = f", on {found.scored} of {found.segments} segments" if found.failures else ""
            text.append(
                f"{name:{width}}  {verdict.before.score:#.4g} -> {verdict.now.score:#.4g}  "
                f"{verdict.outcome} ({verdict.now.difference:+.4g}, p = {verdict.now.p_value:.3g}, "
                f"tolerance {verdict.tolerance:g}{part})"
            )
        for name in failed:
            text += ["", f"The segments where {name} lost most:"]
            for fall in self.verdicts[name].falls:
                place = f"line {lines[fall.segment]}" if lines else f"hypotheses[{fall.segment}]"
                excerpt = repr(fall.hypothesis)
                excerpt = excerpt[:EXCERPT] + "..." * (len(excerpt) > EXCERPT)
                text.append(f"  {place}: {fall.before:.4g} -> {fall.now:.4g}  {excerpt}")
        return "\n".join(text)


def tolerances_of(metrics: Sequence[Metric], tolerance: Tolerance) -> list[float]:
    """One per metric. A metric that a mapping leaves out gets 0."""
    names = [metric.name.lower() for metric in metrics]
    given = tolerance if isinstance(tolerance, Mapping) else dict.fromkeys(names, tolerance)
    for name, value in given.items():
        check_number("tolerance", value, 0)
        if str(name).lower() not in names:
            checked = ", ".join(metric.name for metric in metrics)
            raise ValueError(f"there is a tolerance for {name!r}; the metrics are {checked}")
    by_name = {name.lower(): float(value) for name, value in given.items()}
    values = [by_name.get(name, 0.0) for name in names]
    for metric, value in zip(metrics, values, strict=True):
        low, high = metric.usual_range
        if value >= high - low:
            raise ValueError(
                f"{metric.name} runs from {low:g} to {high:g}, so a tolerance of {value:g} would "
                "pass even empty output; give each metric a tolerance on its own scale"
            )
    return values


def verdict_of(
    metric: Metric,
    tolerance: float,
    before: Estimate,
    now: Estimate,
    hypotheses: Sequence[str | list[str]],
    rows: Sequence[int],
    group: str,
) -> Verdict:
    """The verdict on the segments at `rows`, which are those of `group` if it is not empty."""
    import numpy as np

    sign = 1 if metric.higher_is_better else -1
    worst = metric.range[0 if metric.higher_is_better else 1]
    if not group and tolerance > 0 and tolerance >= (room := sign * (before.score - worst)):
        raise ValueError(
            f"the baseline's {metric.name} is {before.score:.4g} and can lose only {room:.4g}, so "
            f"with a tolerance of {tolerance:g} the check could never fail; give {metric.name} a "
            "smaller tolerance"
        )
    losses = sign * (before.segments - now.segments)
    falls = tuple(
        Fall(rows[at], before.segments.item(at), now.segments.item(at), hypotheses[rows[at]])
        for at in np.argsort(-losses, kind="stable")[:FALLS_SHOWN].tolist()
        if losses[at] > 0
    )
    return Verdict(before, now, sign * (before.score - now.score), tolerance, falls, group)
