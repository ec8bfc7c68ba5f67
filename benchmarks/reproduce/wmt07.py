"""The WMT-2007 table of AM-FM's authors, at system and segment level, with all tasks pooled.

    python -m benchmarks.reproduce.wmt07 DATA_FOLDER

AM-FM has its defaults and the published weights. Nothing is tuned on the ratings.
"""

import warnings
from collections import defaultdict

import numpy as np

import fastnlg
from benchmarks.reproduce.models import Lm, Models, Space
from benchmarks.reproduce.rated import (
    Task,
    pair,
    parse_arguments,
    pearson,
    print_markdown,
    wmt07_tasks,
)

RULES = ("harmonic", "mean", "l2")

# Pearson r with adequacy and fluency.
PUBLISHED = {
    "BLEU": (0.4107, 0.4432),
    "METEOR": (0.3505, 0.3626),
    "NIST": (0.3226, 0.3444),
    "TER-Plus": (0.3068, 0.3170),
    "mAM": (0.3435, 0.3245),
    "xAM": (0.1291, 0.0330),
    "FM": (0.3408, 0.4267),
    "mAM-FM harmonic": (0.4473, 0.4977),
    "mAM-FM mean": (0.4574, 0.5036),
    "mAM-FM l2": (0.4523, 0.5040),
    "xAM-FM harmonic": (0.4091, 0.4503),
    "xAM-FM mean": (0.4167, 0.4442),
    "xAM-FM l2": (0.4084, 0.4493),
    "chrF": (),
    "FM ratio": (),
}
# The rows that are a part of another metric.
PARTS = {
    "mAM": ("mAM-FM mean", "am"),
    "xAM": ("xAM-FM mean", "am"),
    "FM": ("mAM-FM mean", "fm"),
    "FM ratio": ("ratio", "fm"),
}


def metrics_for(task: Task, models: Models) -> list[fastnlg.Metric]:
    """Letter case differs between the systems, so every metric ignores it."""
    lm = models.lm(task.language, Lm())
    spaces = {"m": models.space(task.language, Space())}
    if task.sources:
        spaces["x"] = models.parallel_space(task.source_language, task.language)
    return [
        fastnlg.BLEU(name="BLEU", lowercase=True),
        fastnlg.METEOR(name="METEOR"),
        fastnlg.NIST(name="NIST", lowercase=True),
        fastnlg.TERPlus(name="TER-Plus"),
        fastnlg.ChrF(name="chrF", lowercase=True),
        fastnlg.AMFM(spaces["m"], lm, fm_form="ratio", name="ratio"),
        *(
            fastnlg.AMFM(space, lm, combine=rule, name=f"{kind}AM-FM {rule}")
            for kind, space in spaces.items()
            for rule in RULES
        ),
    ]


def main() -> None:
    arguments = parse_arguments(__doc__, models=True)
    warnings.simplefilter("ignore", fastnlg.InputWarning)
    models = Models(arguments.data, arguments.models)

    # By row of the table, points of (score, adequacy, fluency).
    systems, segments = defaultdict(list), defaultdict(list)
    for task in wmt07_tasks(arguments.data):
        metrics = metrics_for(task, models)
        results = fastnlg.score_systems(
            task.systems, task.references, metrics, sources=task.sources
        )
        for scores, ratings, rated in zip(results.values(), task.ratings, task.rated, strict=True):
            parts = {row: scores[m].parts[part] for row, (m, part) in PARTS.items() if m in scores}
            for row, score in {**scores, **parts}.items():
                sign = -1 if row == "TER-Plus" else 1
                systems[row].append([sign * score.score, *ratings[rated].mean(0)])
                segments[row].append(np.column_stack([sign * score.segments, ratings])[rated])

    rows = []
    for row, published in PUBLISHED.items():
        cells = [row, pair(published, 4)]
        for points in (np.array(systems[row]), np.vstack(segments[row])):
            scores, *aspects = points.T
            cells += [pair(pearson(scores, ratings) for ratings in aspects), f"{len(points):,}"]
        rows.append(cells)
    print("Pearson r with adequacy / fluency\n")
    print_markdown(["Metric", "Published", "Systems", "n", "Segments", "n"], rows)


if __name__ == "__main__":
    main()
