"""Agreement of the model-based metrics with people on dialogue, beside Lin and Chen (2023).

    python -m benchmarks.reproduce.dialogue_models DATA_FOLDER [--rows deb uslh ...]

It trains two classifiers and scores with small models: about half an hour on one core. Classifiers
and scores are kept, so a run resumes; delete a row's file to score it again.
"""

from __future__ import annotations

import argparse
import json
import sys
import warnings
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from scipy.stats import zscore

import fastnlg
from benchmarks.reproduce.dialogue import PUBLISHED
from benchmarks.reproduce.dialogue_rows import BLENDED, ROWS, Workshop
from benchmarks.reproduce.rated import print_markdown, read_items
from fastnlg.core.formula import Formula
from fastnlg.io.outputs import writing

CONTEXT_TURNS = 2  # All that three of the five sets have.

# By set, then by "score" or the name of a part: the values of the set's first replies.
Scores = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class RatedSet:
    """Shuffled, so that its first replies are a random sample."""

    name: str
    items: list[dict[str, Any]]
    ratings: list[float]


@dataclass(frozen=True, kw_only=True)
class Kept(fastnlg.Metric):
    """Gives a blend the scores that are on disk. A hypothesis is "set/place"."""

    scores: Scores = field(compare=False)
    range = (-float("inf"), float("inf"))
    needs_references = False

    def settings(self) -> dict[str, object]:
        return {}

    def formula(self) -> Formula:
        return Formula("mean", columns=list(next(iter(self.scores.values()))))

    def measure_corpora(self, corpora: Any, threads: int) -> Any:
        for corpus in corpora:
            keys = [key.split("/") for key in corpus.hypotheses.to_list()]
            columns = [
                [self.scores[name][column][int(place)] for name, place in keys]
                for column in self.formula().columns
            ]
            yield fastnlg.Measurement.from_values(*columns)


def rated_sets(data: Path) -> list[RatedSet]:
    sets = []
    for name, (file, rating, *_) in PUBLISHED.items():
        items = read_items(data / f"dialogue/{file}.jsonl")
        items = [item for item in items if item["system"] != "Original Ground Truth"]
        Random(0).shuffle(items)
        sets.append(RatedSet(name, items, [item["human"][rating] for item in items]))
    return sets


def measure(metric: fastnlg.Metric, items: list[dict[str, Any]]) -> fastnlg.Score:
    contexts = ["\n".join(item["context"][-CONTEXT_TURNS:]) for item in items]
    references = [item["references"][0] for item in items]
    return metric.corpus(
        [item["response"] for item in items],
        references if metric.needs_references else None,
        sources=contexts if metric.needs_sources else None,
    )


def kept_scores(key: str, sets: list[RatedSet], workshop: Workshop, size: int | None) -> Scores:
    """Of each set's first `size` replies. Only those that are not on disk yet are scored."""
    path = workshop.folder / f"{key}.json"
    kept = json.loads(path.read_bytes()) if path.exists() else {"scores": {}}
    metric, scores = cache(lambda: ROWS[key].metric(workshop)), kept["scores"]
    for rated in sets:
        columns = scores.setdefault(rated.name, {"score": []})
        if items := rated.items[len(columns["score"]) : size]:
            print(f"scoring {key} on {len(items)} of {rated.name}", file=sys.stderr)
            result = measure(metric(), items)
            if kept.setdefault("signature", result.signature) != result.signature:
                sys.exit(f"{path} was scored with other models or settings; delete it")
            for part, own in {"score": result, **result.parts}.items():
                columns.setdefault(part, []).extend(own.segments.tolist())
            with writing(path) as file:
                file.write(json.dumps(kept).encode())
    print(kept["signature"], file=sys.stderr)
    return {name: {part: own[part][:size] for part in own} for name, own in scores.items()}


def blended_scores(sets: list[RatedSet], workshop: Workshop, size: int | None) -> Scores:
    """Each set under a blend of the other four, whose ratings are standardised set by set."""
    metrics = [Kept(name=key, scores=kept_scores(key, sets, workshop, size)) for key in BLENDED]
    keys = {own.name: [f"{own.name}/{at}" for at in range(len(own.items))[:size]] for own in sets}
    scores = {}
    for rated in sets:
        others = [other for other in sets if other is not rated]
        blend = fastnlg.Blend.fit(
            [key for other in others for key in keys[other.name]],
            None,
            [rating for other in others for rating in zscore(other.ratings[:size])],
            metrics,
            groups=[other.name for other in others for _ in keys[other.name]],
        )
        scores[rated.name] = {"score": blend.corpus(keys[rated.name]).segments.tolist()}
    return scores


def correlations(scores: Scores, sets: list[RatedSet]) -> list[tuple[float, ...]]:
    """Pearson's and Spearman's for each set, in percent."""
    pairs = []
    for rated in sets:
        own = scores[rated.name]["score"]
        found = fastnlg.correlate_scores(
            {"": own}, rated.ratings[: len(own)], statistics=["pearson", "spearman"]
        )
        pairs.append(tuple(100 * result.value for result in found[""].values()))
    return pairs


def cells(pairs: list[tuple[float, ...]]) -> list[str]:
    return [*(f"{r:.1f} / {rho:.1f}" for r, rho in pairs), f"{fmean(rho for _, rho in pairs):.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--rows", nargs="+", choices=[*ROWS, "blend"], default=[*ROWS, "blend"])
    parser.add_argument("--replies", type=int, help="of each set, in place of each row's sample")
    parser.add_argument("--keep", type=Path, default="build/dialogue", help="default: %(default)s")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder; docs/agreement.md gives the layout")
    warnings.simplefilter("always", fastnlg.InputWarning)

    sets, workshop = rated_sets(arguments.data), Workshop(arguments.data, arguments.keep)
    workshop.folder.mkdir(parents=True, exist_ok=True)
    table = []
    for key in arguments.rows:
        if key == "blend":
            samples = [sample for own in BLENDED if (sample := ROWS[own].sample)]
            size = arguments.replies or min(samples, default=None)
            pairs = correlations(blended_scores(sets, workshop, size), sets)
            table.append(["Blend", "fitted on the other four sets", size or "all", *cells(pairs)])
            continue
        row = ROWS[key]
        size = arguments.replies or row.sample
        pairs = correlations(kept_scores(key, sets, workshop, size), sets)
        table.append([row.label, row.models, size or "all", *cells(pairs)])
        if row.published:
            table.append(["", "*published*", "all", *cells(row.published)])
    print_markdown(["Metric", "Models", "Replies a set", *PUBLISHED, "Mean Spearman"], table)


if __name__ == "__main__":
    main()
