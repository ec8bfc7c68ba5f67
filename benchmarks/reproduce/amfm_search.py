"""How well mAM-FM can agree with the WMT-2007 judges, if its settings are chosen on other tasks.

    python -m benchmarks.reproduce.amfm_search DATA_FOLDER

Each task is scored with the settings whose correlations with adequacy and fluency, pooled over the
other tasks, have the highest mean. Systems and segments get a choice each. The rule is the mean.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

import fastnlg
from benchmarks.reproduce.models import Lm, Models, Space
from benchmarks.reproduce.rated import (
    ASPECTS,
    Task,
    pair,
    parse_arguments,
    print_markdown,
    segment_labels,
    wmt07_tasks,
)

SPACES = [
    Space(),
    Space(dimensions=250),
    Space(dimensions=250, stem=True),
    Space(dimensions=250, weighting="counts"),
    Space(20_000, dimensions=250),
]
LMS = [Lm(), Lm(order=5), Lm(tokenize="intl"), Lm(order=5, tokenize="intl"), Lm(20_000)]
AMS = list(product(SPACES, [0.0, 0.3, 1.0]))
FMS = list(product(LMS, ["plain", "ratio", "log"]))
WEIGHTS = [step / 10 for step in range(1, 10)]


class Settings(NamedTuple):
    space: Space
    lexical_weight: float
    lm: Lm
    fm_form: str
    fm_weight: float


CANDIDATES = [Settings(*am, *fm, weight) for am, fm, weight in product(AMS, FMS, WEIGHTS)]
DEFAULT = Settings(Space(), 0.0, Lm(), "plain", 0.6)

# The rows of the table, and which candidates each may choose from.
SEARCHES: dict[str, Callable[[Settings], bool]] = {
    "mAM-FM, defaults": lambda s: s == DEFAULT,
    "choosing the weight": lambda s: s[:-1] == DEFAULT[:-1],
    "and text, term weights, dimensions, stems, order": lambda s: (
        not s.lexical_weight and s.fm_form == "plain"
    ),
    "and the form of FM": lambda s: not s.lexical_weight,
    "and `lexical_weight`": lambda s: True,
}


class Points(NamedTuple):
    """Of one level. `columns` has a row for each of AMS, then each of FMS, then BLEU."""

    columns: np.ndarray
    ratings: np.ndarray
    tasks: np.ndarray


def measure(tasks: Sequence[Task], models: Models) -> dict[str, Points]:
    levels: dict[str, list[tuple[np.ndarray, ...]]] = {"Systems": [], "Segments": []}
    for number, task in enumerate(tasks):
        # Each metric gives one AM and one FM; their combinations need no more scoring.
        metrics = [
            fastnlg.AMFM(
                models.space(task.language, space),
                models.lm(task.language, lm),
                lexical_weight=lexical_weight,
                fm_form=form,
                name=str(place),
            )
            for place, ((space, lexical_weight), (lm, form)) in enumerate(
                zip(AMS, FMS, strict=True)
            )
        ]
        bleu = fastnlg.BLEU(lowercase=True)
        results = fastnlg.score_systems(task.systems, task.references, [*metrics, bleu])
        for scores, ratings, rated in zip(results.values(), task.ratings, task.rated, strict=True):
            own = [scores[m.name].parts[part] for part in ("am", "fm") for m in metrics]
            own.append(scores["bleu"])
            whole = np.array([[score.score] for score in own])
            each = np.array([score.segments[rated] for score in own])
            levels["Systems"].append((whole, ratings[rated].mean(0)[:, None], np.full(1, number)))
            levels["Segments"].append((each, ratings[rated].T, np.full(rated.sum(), number)))
    return {name: Points(*map(np.hstack, zip(*rows, strict=True))) for name, rows in levels.items()}


def mixture(settings: Settings) -> np.ndarray:
    """The weight of each row of Points.columns in the score."""
    weights = np.zeros(len(AMS) + len(FMS) + 1)
    weights[AMS.index(settings[:2])] = 1 - settings.fm_weight
    weights[len(AMS) + FMS.index(settings[2:4])] = settings.fm_weight
    return weights


def leave_tasks_out(
    points: Points, candidates: list[Settings]
) -> tuple[np.ndarray, list[Settings]]:
    mixtures = np.array(list(map(mixture, candidates)))
    left_out, choices = np.empty(len(points.tasks)), []
    for task in np.unique(points.tasks):
        rest, width = points.tasks != task, len(points.columns)
        covariance = np.cov(points.columns[:, rest], points.ratings[:, rest])
        spreads = np.sqrt(((mixtures @ covariance[:width, :width]) * mixtures).sum(1))
        agreement = mixtures @ covariance[:width, width:] / np.sqrt(covariance.diagonal()[width:])
        best = (agreement.mean(1) / spreads).argmax()
        # Standardised, which takes no rating, so that tasks with different settings can be pooled.
        scores = mixtures[best] @ points.columns
        left_out[~rest] = ((scores - scores.mean()) / scores.std())[~rest]
        choices.append(candidates[best])
    return left_out, choices


def main() -> None:
    arguments = parse_arguments(__doc__, models=True)
    warnings.simplefilter("ignore", fastnlg.InputWarning)
    tasks = wmt07_tasks(arguments.data)
    levels = measure(tasks, Models(arguments.data, arguments.models))

    rows = {name: [name] for name in ["BLEU", *SEARCHES, "p, the last row against BLEU"]}
    for level, points in levels.items():
        scores = {"BLEU": points.columns[-1]}
        for name, allowed in SEARCHES.items():
            scores[name], choices = leave_tasks_out(points, list(filter(allowed, CANDIDATES)))
        items = segment_labels(tasks) if level == "Segments" else None
        found = [
            fastnlg.correlate_scores(scores, ratings, items=items, statistics="pearson")
            for ratings in points.ratings
        ]
        for name in scores:
            rows[name].append(pair(aspect[name]["pearson"] for aspect in found))
        p_values = [aspect[name]["pearson"].p_value_against["BLEU"] for aspect in found]
        rows["p, the last row against BLEU"].append(" / ".join(f"{p:.2g}" for p in p_values))
        for choice, count in Counter(choices).most_common():
            print(f"{level}, {count} of {len(tasks)} tasks: {choice}")
    print(f"\nPearson r with {' / '.join(ASPECTS)}, from {len(CANDIDATES):,} candidates\n")
    print_markdown(["Metric", *levels], rows.values())


if __name__ == "__main__":
    main()
