"""From systems' rated output to the numbers that are correlated, at either level."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from fastnlg.analysis.agreement.correlation import (
    FEWEST_POINTS,
    STATISTICS,
    Correlation,
    as_statistics,
    correlate_scores,
)
from fastnlg.analysis.rated import as_labels, as_numbers, mean_rating, where_scored
from fastnlg.analysis.significance.pairing import on_shared_segments
from fastnlg.base.arrays import Values
from fastnlg.base.settings import check_choice
from fastnlg.core.registry import Metrics, as_metrics
from fastnlg.core.scoring import DEFAULT_METRICS, score_systems
from fastnlg.text.inputs import Column

LEVELS = ("segment", "system")
GROUPINGS = ("segment", "system")


def correlate(
    systems: Mapping[str, Column] | Column,
    references: Column | None,
    ratings: Mapping[str, Column | float] | Column,
    metrics: Metrics = DEFAULT_METRICS,
    *,
    sources: Column | None = None,
    level: str = "segment",
    group_by: str | Column | None = None,
    statistics: str | Iterable[str] = STATISTICS,
    confidence: float = 0.95,
    language: str | None = None,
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
        language: The language of the text, such as "ja" or "en-ja", which chooses the tokenisers.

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
    chosen = as_metrics(metrics, language)
    outputs, given = _by_system(systems, ratings)
    if level == "system" and len(outputs) < FEWEST_POINTS:
        raise ValueError(
            f"the system level needs at least {FEWEST_POINTS} systems, and there are "
            f"{len(outputs)}; pass more, or correlate at segment level"
        )
    options: dict[str, Any] = {
        "statistics": as_statistics(statistics),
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
