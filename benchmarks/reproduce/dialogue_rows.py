"""The metrics and models of dialogue_models.py, and the training of its two classifiers."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random

import fastnlg
from benchmarks.reproduce.dialogue import PUBLISHED
from benchmarks.reproduce.rated import read_items

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased"
DISTILGPT2 = "distilbert/distilgpt2"
FLAN = "google/flan-t5-base"

RECIPES = {
    "relevance": {"model": CROSS_ENCODER, "examples": 6400, "learning_rate": 5e-5},
    "validity": {"model": MINILM, "examples": 3200, "learning_rate": 1e-4},
}
RATED_FILES = [*(file for file, *_ in PUBLISHED.values()), "dailydialog_pe", "fed_turn"]
SHORTEST_SHARED_TURN = 30  # Letters and digits. Shorter turns recur by chance.
SCALE_UTTERANCES = 100


@dataclass(frozen=True)
class Workshop:
    """Makes what the metrics need from the training dialogues, and keeps it in `folder`."""

    data: Path
    folder: Path

    @cached_property
    def dialogues(self) -> list[list[str]]:
        """Without DailyDialog's test split, or any that shares a turn with a rated set."""
        rated = {
            _letters(turn)
            for file in RATED_FILES
            for item in read_items(self.data / f"dialogue/{file}.jsonl")
            for turn in [*item["context"], item["response"], *item["references"]]
        }
        rated = {turn for turn in rated if len(turn) >= SHORTEST_SHARED_TURN}
        return [
            dialogue["turns"]
            for file in ("dailydialog", "topicalchat")
            for dialogue in read_items(self.data / f"train/{file}.jsonl")
            if dialogue["split"] != "test" and rated.isdisjoint(map(_letters, dialogue["turns"]))
        ]

    def classifier(self, task: str) -> Path:
        if not ((folder := self.folder / task) / "config.json").exists():
            print(f"training {task} on {len(self.dialogues)} dialogues", file=sys.stderr)
            accuracy = fastnlg.train_dialogue_classifier(
                self.dialogues, folder, task=task, max_length=80, **RECIPES[task]
            )
            print(f"held-out accuracy: {accuracy:.3f}", file=sys.stderr)
        return folder

    def usr(self) -> fastnlg.Metric:
        return fastnlg.USR(relevance=self.classifier("relevance"), masked_lm=DISTILBERT, passes=4)

    def uslh(self) -> fastnlg.Metric:
        classifiers = {task: self.classifier(task) for task in RECIPES}
        turns = [turn for dialogue in self.dialogues for turn in dialogue]
        metric = fastnlg.USLH(**classifiers, masked_lm=DISTILBERT, passes=4)
        return metric.fitted(Random(0).sample(turns, SCALE_UTTERANCES))


def _letters(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())


@dataclass(frozen=True)
class Row:
    """`published` has Pearson's and Spearman's for each set. `sample` is the replies of a set."""

    label: str
    models: str
    metric: Callable[[Workshop], fastnlg.Metric]
    published: list[tuple[float, ...]] = field(default_factory=list)
    sample: int | None = None


ROWS = {
    "bertscore": Row(
        "BERTScore",
        "distilbert-base-uncased, layer 5",
        lambda _: fastnlg.BERTScore(model=DISTILBERT, layer=5),
        [(29.8, 32.5), (15.2, 12.2), (22.5, 22.4), (12.9, 10.0), (4.6, 3.3)],
    ),
    "similarity": Row(
        "Similarity to the reference",
        "all-MiniLM-L6-v2",
        lambda _: fastnlg.SentenceSimilarity(model=MINILM),
    ),
    "deep_amfm": Row(
        "Deep AM-FM",
        "all-MiniLM-L6-v2, distilgpt2",
        lambda _: fastnlg.DeepAMFM(model=MINILM, lm=DISTILGPT2),
        sample=100,
    ),
    "context_similarity": Row(
        "Similarity to the context",
        "all-MiniLM-L6-v2",
        lambda _: fastnlg.SentenceSimilarity(model=MINILM, against="sources"),
    ),
    "fluency": Row(
        "Fluency",
        "distilgpt2",
        lambda _: fastnlg.Fluency(lm=fastnlg.NeuralLM(DISTILGPT2)),
    ),
    "gptscore": Row(
        "GPTScore", "distilgpt2", lambda _: fastnlg.GPTScore(model=DISTILGPT2), sample=100
    ),
    "deb": Row(
        "DEB",
        "our relevance classifier",
        lambda workshop: fastnlg.DEB(model=workshop.classifier("relevance")),
        [(18.0, 11.6), (29.1, 37.3), (42.6, 50.4), (33.7, 36.3), (35.6, 39.5)],
    ),
    "usr": Row(
        "USR",
        "that, distilbert-base-uncased",
        Workshop.usr,
        [(41.2, 42.3), (44.0, 41.8), (50.1, 50.0), (5.7, 5.7), (26.4, 25.5)],
        sample=50,
    ),
    "uslh": Row(
        "USL-H",
        "both our classifiers, distilbert-base-uncased",
        Workshop.uslh,
        [(32.2, 34.0), (49.5, 52.3), (44.3, 45.7), (10.8, 9.3), (29.3, 23.5)],
    ),
    "llm_eval": Row(
        "LLM-Eval 0-5, no reference",
        "flan-t5-base",
        lambda _: fastnlg.LLMEval(model=FLAN, max_length=1024, cache=False),
        [(55.7, 58.3), (51.0, 48.0), (59.3, 59.6), (31.8, 32.2), (42.1, 41.4)],
        sample=20,
    ),
}
# With their parts: the rows that need no reference, less the two dearest. DEB is a part of USL-H.
BLENDED = ("context_similarity", "fluency", "gptscore", "uslh")
