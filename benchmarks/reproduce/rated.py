"""The rated sets of the data folder, and what the scripts that read them share."""

from __future__ import annotations

import argparse
import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import fastnlg
from examples.wmt07 import read_task, task_folders

ASPECTS = ("adequacy", "fluency")


@dataclass(frozen=True)
class Task:
    """A WMT-2007 task. `ratings` is systems x segments x ASPECTS, with NaN where there is none."""

    name: str
    source_language: str
    language: str
    systems: dict[str, list[str]]
    references: list[str]
    sources: list[str] | None
    ratings: np.ndarray

    @property
    def rated(self) -> np.ndarray:
        return ~np.isnan(self.ratings[..., 0])

    def rated_outputs(self) -> tuple[list[str], list[str], np.ndarray]:
        """The hypotheses that were rated, their references and their ratings."""
        outputs, places = list(self.systems.values()), np.argwhere(self.rated)
        hypotheses = [outputs[system][segment] for system, segment in places]
        references = [self.references[segment] for _, segment in places]
        return hypotheses, references, self.ratings[self.rated]


def wmt07_tasks(data: Path) -> list[Task]:
    return [_task(folder) for folder in task_folders(data)]


def _task(folder: Path) -> Task:
    systems, references, numbers = read_task(folder)
    rows, columns = ({key: at for at, key in enumerate(keys)} for keys in (systems, numbers))
    ratings = np.full((len(rows), len(columns), len(ASPECTS)), np.nan)
    for row in read_tsv(folder / "human.tsv"):
        if (column := columns.get(int(row["segment"]))) is not None:
            ratings[rows[row["system"]], column] = [float(row[aspect]) for aspect in ASPECTS]
    sources = None
    if (folder / "source.txt").exists():
        lines = fastnlg.read_lines(folder / "source.txt")
        sources = [lines[number] for number in numbers]
    name = f"{folder.parent.name}/{folder.name}"
    return Task(name, *folder.name.split("-"), systems, references, sources, ratings)


def segment_labels(tasks: Sequence[Task]) -> list[tuple[str, int]]:
    """For each rated output, its task and its segment."""
    return [(task.name, at) for task in tasks for at in np.nonzero(task.rated)[1].tolist()]


def read_tsv(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(fastnlg.read_lines(path), delimiter="\t"))


def read_items(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, fastnlg.read_lines(path)))


def pearson(scores: Iterable[float], ratings: Iterable[float], **options: Any) -> Any:
    found = fastnlg.correlate_scores({"": scores}, ratings, statistics="pearson", **options)
    return found[""]["pearson"]


def pair(values: Iterable[Any], places: int = 3) -> str:
    """Values for adequacy and fluency, as ".412 / .398"."""
    return " / ".join(f"{float(value):.{places}f}".replace("0.", ".", 1) for value in values)


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def parse_arguments(description: str, *, models: bool = False) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description.partition("\n")[0])
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    if models:
        kept = Path("build/models")
        parser.add_argument("--models", type=Path, default=kept, help=f"default: {kept}")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder; docs/agreement.md gives the layout")
    return arguments
