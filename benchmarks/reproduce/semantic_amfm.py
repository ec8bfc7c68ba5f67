"""AM-FM with the semantic adequacy against BLEU on WMT-2007, for each target language.

    python -m benchmarks.reproduce.semantic_amfm DATA_FOLDER

Each task is scored with the weight of FM that does best on the other ten.
"""

from __future__ import annotations

import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np

import fastnlg
from benchmarks.reproduce.models import Lm, Models
from benchmarks.reproduce.rated import (
    Task,
    pair,
    parse_arguments,
    pearson,
    print_markdown,
    wmt07_tasks,
)

WEIGHTS = [tenths / 10 for tenths in range(11)]
LANGUAGES = {"English": ["en"], "Spanish": ["es"], "French": ["fr"], "All": ["en", "es", "fr"]}


class Points(NamedTuple):
    """Rows of (score, adequacy, fluency)."""

    systems: np.ndarray
    segments: np.ndarray


def points_of(task: Task, scores: list[fastnlg.Score]) -> Points:
    found = list(zip(scores, task.ratings, task.rated, strict=True))
    return Points(
        np.array([[score.score, *ratings[rated].mean(0)] for score, ratings, rated in found]),
        np.vstack([np.column_stack([s.segments, ratings])[rated] for s, ratings, rated in found]),
    )


def measure(task: Task, models: Models) -> dict[object, Points]:
    """The points of BLEU, and of AM-FM under each of WEIGHTS. Both ignore letter case."""
    adequacy = fastnlg.SemanticMatch(language=task.language, lowercase=True)
    amfm = fastnlg.AMFM(lm=models.lm(task.language, Lm()), adequacy=adequacy)
    metrics = [fastnlg.BLEU(lowercase=True), amfm]
    results = fastnlg.score_systems(task.systems, task.references, metrics).values()
    found: dict[object, Points] = {"bleu": points_of(task, [scores["bleu"] for scores in results])}
    am, fm = (points_of(task, [s["amfm"].parts[part] for s in results]) for part in ("am", "fm"))
    for weight in WEIGHTS:
        found[weight] = Points(
            *((1 - weight) * a + weight * f for a, f in zip(am, fm, strict=True))
        )
    return found


def pooled(points: list[Points]) -> np.ndarray:
    """Pearson r by level (systems, segments) and by rating (adequacy, fluency)."""
    levels = (np.vstack(level).T for level in zip(*points, strict=True))
    return np.array([[float(pearson(scores, r)) for r in ratings] for scores, *ratings in levels])


def within_tasks(points: list[Points]) -> np.ndarray:
    return np.mean([pooled([task]) for task in points], 0)


def best_weight(tasks: list[dict[object, Points]]) -> float:
    """The weight whose smallest lead over BLEU, of the four correlations, is largest."""
    bleu = within_tasks([task["bleu"] for task in tasks])
    return max(WEIGHTS, key=lambda key: (within_tasks([t[key] for t in tasks]) - bleu).min())


def main() -> None:
    arguments = parse_arguments(__doc__, models=True)
    warnings.simplefilter("ignore", fastnlg.InputWarning)
    tasks, models = wmt07_tasks(arguments.data), Models(arguments.data, arguments.models)
    measured = [measure(task, models) for task in tasks]
    chosen = [best_weight(measured[:at] + measured[at + 1 :]) for at in range(len(tasks))]
    for found, weight in zip(measured, chosen, strict=True):
        found["amfm"] = found[weight]

    rows = []
    for name, codes in LANGUAGES.items():
        among = [
            found for task, found in zip(tasks, measured, strict=True) if task.language in codes
        ]
        columns = [
            method([found[key] for found in among])
            for method in (within_tasks, pooled)
            for key in ("bleu", "amfm")
        ]
        for at, level in enumerate(Points._fields):
            count = sum(len(found["bleu"][at]) for found in among)
            rows.append([name, f"{count:,} {level}", *(pair(column[at]) for column in columns)])
    print("Pearson r with adequacy / fluency\n")
    print_markdown(["Into", "Points", "BLEU", "AM-FM", "BLEU, pooled", "AM-FM, pooled"], rows)
    print()
    for weight, folds in Counter(chosen).most_common():
        print(f"{folds} folds chose the weight {weight}")


if __name__ == "__main__":
    main()
