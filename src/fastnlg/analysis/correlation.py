"""How well metrics agree with people's ratings."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

from fastnlg.analysis.pairing import on_shared_segments
from fastnlg.analysis.rated import as_labels, as_numbers, mean_rating, rated_places
from fastnlg.analysis.stored_metrics import public_class
from fastnlg.core.errors import warn
from fastnlg.core.inputs import Column
from fastnlg.core.metric import Metric
from fastnlg.core.registry import as_metrics
from fastnlg.core.result import Score
from fastnlg.core.scoring import DEFAULT_METRICS, score_systems
from fastnlg.core.settings import check_choice, check_number

if TYPE_CHECKING:
    from fastnlg.analysis.coefficients import Codes, Values
    from fastnlg.analysis.uncertainty import Estimates

STATISTICS = ("pearson", "spearman", "kendall", "accuracy")
LEVELS = ("segment", "system")
GROUPINGS = ("segment", "system")
FEWEST_POINTS = 3
MAX_SYSTEMS = 1000


@dataclass(frozen=True)
class Correlation:
    """One metric's agreement with the ratings, by one statistic. No value is ever NaN.

    Attributes:
        value: From -1 to 1, or for pairwise accuracy from 0 to 1.
        low: The lower end of the confidence interval.
        high: Its upper end.
        p_value: Two-sided, against no relation.
        n: How many rated points there are or, if grouped, how many groups whose ratings differ.
        p_value_against: By the name of each other metric, two-sided, against equal agreement.
        without: By system, the value when that system is left out.
    """

    value: float
    low: float
    high: float
    p_value: float
    n: int
    p_value_against: Mapping[str, float] = field(repr=False)
    without: Mapping[Any, float] = field(repr=False)

    @property
    def most_influential(self) -> Any:
        """The system whose absence moves the value most, or None if there are no systems."""
        return max(
            self.without, key=lambda name: abs(self.without[name] - self.value), default=None
        )

    def __float__(self) -> float:
        return self.value


def correlate(
    systems: Mapping[str, Column] | Column,
    references: Column | None,
    ratings: Mapping[str, Column | float] | Column,
    metrics: str | Metric | Iterable[str | Metric] = DEFAULT_METRICS,
    *,
    sources: Column | None = None,
    level: str = "segment",
    group_by: str | Column | None = None,
    statistics: str | Iterable[str] = STATISTICS,
    confidence: float = 0.95,
    threads: int | None = None,
) -> dict[str, dict[str, Correlation]]:
    """Score rated output, and give each metric's agreement with the ratings, by statistic.

    A metric for which lower is better is negated, so that a higher value is always better.

    Args:
        systems: {name: hypotheses}, or one list of hypotheses.
        ratings: In the same shape, with None or NaN for an unrated segment; higher is better. At
            system level, one number per system will do.
        level: "segment", or "system": each system's corpus score against its mean rating.
        group_by: Correlate within groups, and take the mean: "segment" compares the systems on
            each segment, "system" the segments of each system. Or a label for each segment.
        statistics: Of "pearson", "spearman", "kendall" (tau-b) and "accuracy": the share of pairs
            with unequal ratings that the metric orders rightly, a tie counting half.

    >>> hypotheses = ["the tide is low", "the tide is out", "the sea is out", "no sea"]
    >>> found = correlate(hypotheses, ["the tide is low"] * 4, [5, 4, 4, 1], ["rouge1", "wer"])
    >>> round(found["rouge1"]["pearson"].value, 3), round(found["wer"]["accuracy"].value, 3)
    (0.958, 1.0)
    """
    import numpy as np

    check_choice("level", level, LEVELS)
    if isinstance(group_by, str):
        check_choice("group_by", group_by, GROUPINGS)
    if level == "system" and group_by is not None:
        raise ValueError("group_by is for the segment level; drop it, or use level='segment'")
    chosen = as_metrics(metrics)
    outputs, given = _by_system(systems, ratings)
    if level == "system" and len(outputs) < FEWEST_POINTS:
        raise ValueError(
            f"the system level needs at least {FEWEST_POINTS} systems, and there are "
            f"{len(outputs)}; pass more, or correlate at segment level"
        )
    options: dict[str, Any] = {
        "statistics": _as_statistics(statistics),
        "confidence": confidence,
        "lower_is_better": [metric.name for metric in chosen if not metric.higher_is_better],
    }
    results = score_systems(outputs, references, chosen, sources=sources, threads=threads)
    first = next(iter(results.values()))
    count = first[chosen[0].name].statistics.segments
    rows = [_ratings_of(name, given[name], count, level) for name in outputs]

    if level == "system":
        shared = {name: on_shared_segments([s[name] for s in results.values()]) for name in first}
        corpus_scores = {name: [found.score for found in shared[name]] for name in first}
        means = list(map(mean_rating, rows))
        return correlate_scores(corpus_scores, means, systems=list(outputs), **options)

    scores = {name: np.concatenate([s[name].segments for s in results.values()]) for name in first}
    labels = {
        "system": np.repeat(np.fromiter(outputs, object), count),
        "segment": np.tile(np.arange(count), len(outputs)),
    }
    if isinstance(group_by, str):
        options["groups"] = labels[group_by]
    elif group_by is not None:
        options["groups"] = np.tile(as_labels(group_by, "group_by", count)[1], len(outputs))
    human = where_scored(np.concatenate(rows), scores)
    return correlate_scores(
        scores, human, systems=labels["system"], items=labels["segment"], **options
    )


def where_scored(ratings: Values, scores: Mapping[str, Values]) -> Values:
    """The ratings, less those of outputs that any metric failed on, so that all are held alike."""
    import numpy as np

    rated = ~np.isnan(ratings)
    lost = {name: np.isnan(values) & rated for name, values in scores.items()}
    if not (failing := [name for name in lost if lost[name].any()]):
        return ratings
    failed = np.any(list(lost.values()), axis=0)
    warn(
        f"{', '.join(failing)}: {failed.sum()} of {rated.sum()} rated outputs have no score, and "
        "are left out for every metric"
    )
    return np.where(failed, np.nan, ratings)


def correlate_scores(
    scores: Mapping[str, Score | Column],
    ratings: Column,
    *,
    systems: Column | None = None,
    items: Column | None = None,
    groups: Column | None = None,
    lower_is_better: Collection[str] = (),
    statistics: str | Iterable[str] = STATISTICS,
    confidence: float = 0.95,
) -> dict[str, dict[str, Correlation]]:
    """`correlate` for numbers in hand. A point is a rated output, or a whole system.

    Args:
        scores: By metric, a number per point, or a Score, whose segments are taken.
        ratings: A number per point, or None or NaN, which leaves the point out.
        systems: Each point's system, for `Correlation.without`.
        items: Each point's input. Outputs for one input are not independent, and with this the
            intervals and tests allow for it.
        groups: A label per point, to correlate within groups and take the mean.
        lower_is_better: The metrics to negate. A Score of a built-in metric, such as TER, is
            negated unasked; its parts and plain numbers are not.

    >>> found = correlate_scores({"mine": [3, 2, 1, 20]}, [1, 2, 3, 5], systems=list("abcd"))
    >>> pearson = found["mine"]["pearson"]
    >>> round(pearson.value, 2), pearson.most_influential, round(pearson.without["d"], 2)
    (0.83, 'd', -1.0)
    """
    import numpy as np

    from fastnlg.analysis.uncertainty import Clustered, Grouped, Independent

    check_number("confidence", confidence, 0.5, 0.9999)
    wanted = _as_statistics(statistics)
    human = as_numbers(ratings, "ratings")
    rated = rated_places(human, FEWEST_POINTS)
    columns = _score_columns(scores, len(human), rated, lower_is_better)

    def labels(column: Column, name: str) -> tuple[list[Any], Codes]:
        names, codes = as_labels(column, name, len(human))
        used, codes = np.unique(codes[rated], return_inverse=True)
        return [names[code] for code in used], codes

    names, owners = ([], rated) if systems is None else labels(systems, "systems")
    if len(names) > MAX_SYSTEMS:
        raise ValueError(f"{len(names)} systems exceed the limit of {MAX_SYSTEMS}; drop systems=")
    rests = {name: np.flatnonzero(owners != code) for code, name in enumerate(names)}
    clusters = None if items is None else labels(items, "items")[1]
    members = None if groups is None else labels(groups, "groups")[1]

    def estimate(statistic: str) -> Estimates:
        if members is not None:
            return Grouped(statistic, columns, human[rated], members)
        if clusters is not None and 1 < clusters.max() + 1 < len(rated):
            return Clustered(statistic, columns, human[rated], clusters)
        return Independent(statistic, columns, human[rated])

    estimates = list(map(estimate, wanted))
    return {
        name: {each.statistic: _correlation(each, name, rests, confidence) for each in estimates}
        for name in columns
    }


def _correlation(
    estimates: Estimates, name: str, rests: Mapping[Any, Codes], confidence: float
) -> Correlation:
    def shown(value: float) -> float:
        return (1 + value) / 2 if estimates.statistic == "accuracy" else value

    value = estimates.values[name]
    low, high = estimates.interval(name, confidence)
    others = [other for other in estimates.scores if other != name]
    without = {system: estimates.value_among(name, rest) for system, rest in rests.items()}
    return Correlation(
        shown(value),
        shown(min(low, value)),
        shown(max(high, value)),
        estimates.p_value(name),
        estimates.size,
        {other: estimates.p_value_between(name, other) for other in others},
        {system: shown(rest) for system, rest in without.items() if rest is not None},
    )


def _score_columns(
    scores: Mapping[str, Score | Column], count: int, rated: Codes, negated: Collection[str]
) -> dict[str, Values]:
    import numpy as np

    if not isinstance(scores, Mapping) or not scores:
        raise TypeError("scores is not a mapping of metrics; pass {name: scores} for at least one")
    negated = [negated] if isinstance(negated, str) else negated
    for name in negated:
        check_choice("one of lower_is_better", name, scores)
    columns = {}
    for name, given in scores.items():
        numbers = given.segments if isinstance(given, Score) else given
        values = as_numbers(numbers, f"scores[{name!r}]", count)[rated]
        if np.isnan(values).any():
            raise ValueError(
                f"scores[{name!r}][{rated[np.isnan(values).argmax()]}] is missing; pass a score, "
                "or set its rating to None to leave the point out for every metric"
            )
        columns[name] = -values if name in negated or _falls_when_better(given) else values
    if constant := [name for name, values in columns.items() if np.ptp(values) == 0]:
        warn(
            f"{', '.join(constant)}: all that is rated gets one score, so correlation is "
            "undefined and is given as chance (0, or an accuracy of 0.5)"
        )
    return columns


def _falls_when_better(scores: Score | Column) -> bool:
    """A signature starts with the metric's class. A part need not point the way its metric does."""
    if not isinstance(scores, Score) or "|part:" in scores.signature:
        return False
    kind = public_class(scores.signature.partition("|")[0])
    return getattr(kind, "higher_is_better", True) is False


def _as_statistics(statistics: str | Iterable[str]) -> list[str]:
    wanted = [statistics] if isinstance(statistics, str) else list(statistics)
    for statistic in wanted or [""]:
        check_choice("statistic", statistic, STATISTICS)
    return wanted


def _by_system(systems: Any, ratings: Any) -> tuple[Mapping[str, Column], Mapping[str, Any]]:
    if not isinstance(systems, Mapping):
        return {"": systems}, {"": ratings}
    if not isinstance(ratings, Mapping):
        raise TypeError("systems is a mapping but ratings is not; pass {name: ratings} for each")
    for name in systems:
        if name not in ratings:
            raise ValueError(f"system {name!r} has no ratings; pass some, or leave it out")
    return systems, ratings


def _ratings_of(system: str, ratings: Any, count: int, level: str) -> Values:
    import numpy as np

    name = f"ratings[{system!r}]" if system != "" else "ratings"
    if isinstance(ratings, Real) and level != "system":
        raise ValueError(f"{name} is one number; pass one per segment, or use the system level")
    values = (
        as_numbers([ratings], name)
        if isinstance(ratings, Real)
        else as_numbers(ratings, name, count)
    )
    if level == "system" and np.isnan(values).all():
        raise ValueError(f"system {system!r} has no ratings; pass some, or leave it out")
    return values
