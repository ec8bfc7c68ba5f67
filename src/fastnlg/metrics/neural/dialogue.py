"""What DEB, USR and USL-H share: the form of a context, and one reading of a corpus."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fastnlg import _native
from fastnlg.core.files import FilePath
from fastnlg.core.fixed_point import fixed_rows
from fastnlg.core.inputs import Corpus
from fastnlg.core.notices import NOTICES, Notice
from fastnlg.core.settings import check_integer
from fastnlg.metrics.neural.base import ContextMetric, strings
from fastnlg.models.checkpoint import Checkpoint
from fastnlg.models.classifier import load_classifier, probabilities
from fastnlg.models.exchanges import Exchange, encode_exchanges
from fastnlg.models.masked_lm import MASKED_HEAD, masked_log_probs

FACT = "<fact>"

NOTICES["no_turns"] = Notice(
    "have no turn in their source, so there is nothing for the response to follow; pass the "
    "dialogue so far, one turn a line"
)


class Context(NamedTuple):
    """A source has a turn a line, oldest first. Lines that start with FACT are knowledge."""

    turns: list[str]
    facts: list[str]

    @classmethod
    def parse(cls, source: str) -> Context:
        lines = list(filter(None, map(str.strip, source.split("\n"))))
        facts = [line.removeprefix(FACT).strip() for line in lines if line.startswith(FACT)]
        return cls([line for line in lines if not line.startswith(FACT)], list(filter(None, facts)))


class Reading:
    """Shows the same responses to several models, and notes which of them had to be cut."""

    def __init__(self, responses: Sequence[str], batch_size: int, threads: int) -> None:
        self._responses = [response.strip() for response in responses]
        self._options = batch_size, threads
        self._cut: dict[str, set[int]] = {"context_cut": set(), "response_cut": set()}

    @property
    def notices(self) -> dict[str, int]:
        return {kind: len(rows) for kind, rows in self._cut.items()}

    def probabilities(
        self, classifier: Checkpoint, before: Sequence[Sequence[str]] | None = None
    ) -> list[float]:
        """That each response is genuine: alone, or after the lines that come `before` it."""
        return probabilities(classifier, self._encode(classifier, before), *self._options)

    def log_probs(
        self, lm: Checkpoint, passes: int | None, before: Sequence[Sequence[str]] | None = None
    ) -> list[tuple[float, int]]:
        """Each response's pseudo-log-likelihood, and how many tokens it is summed over."""
        exchanges = self._encode(lm, before)
        totals = masked_log_probs(lm, exchanges, passes, *self._options)
        return [(total, len(e.response)) for total, e in zip(totals, exchanges, strict=True)]

    def _encode(self, model: Checkpoint, before: Sequence[Sequence[str]] | None) -> list[Exchange]:
        contexts = None if before is None else list(map(" ".join, before))
        exchanges = encode_exchanges(model, contexts, self._responses)
        for kind, rows in self._cut.items():
            rows.update(row for row, exchange in enumerate(exchanges) if getattr(exchange, kind))
        return exchanges


@dataclass(frozen=True, kw_only=True)
class DialogueMetric(ContextMetric):
    """A metric that judges a response by its context, with a score and parts from 0 to 1."""

    range = (0.0, 1.0)
    needs_sources = True

    @property
    def needs_references(self) -> bool:
        return False

    @abstractmethod
    def _columns(self, reading: Reading, contexts: list[Context]) -> list[list[float]]:
        """The segments' scores, and then each of the parts."""

    def _read(self, corpus: Corpus, threads: int) -> tuple[_native.Rows, dict[str, int]]:
        _ = self._settings()  # Every model is loaded, or refused, before any of them is run.
        reading = Reading(strings(corpus.hypotheses), self.batch_size, threads)
        contexts = list(map(Context.parse, self._sources(corpus)))
        rows = fixed_rows(self.name, self._columns(reading, contexts))
        return rows, {**reading.notices, "no_turns": sum(not c.turns for c in contexts)}

    def _check_paths(self, *options: str) -> None:
        for option in options:
            if not isinstance(value := getattr(self, option), str | os.PathLike | None):
                raise TypeError(
                    f"{option} is of type {type(value).__name__}; pass a name on the Hugging Face "
                    "hub, or a folder"
                )

    def _classifier(self, option: str, task: str) -> Checkpoint:
        if (model := getattr(self, option)) is None:
            raise ValueError(
                f"{self.name} needs a classifier of {task}; pass {option}= with the folder that "
                f"fastnlg.train_dialogue_classifier(dialogues, folder, task={task!r}) writes"
            )
        return load_classifier(model, self.device, task=task)


@dataclass(frozen=True, kw_only=True)
class MaskedDialogueMetric(DialogueMetric):
    """One that has a masked language model beside its classifier of relevance."""

    relevance: FilePath | None = None
    masked_lm: FilePath
    passes: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_paths("relevance", "masked_lm")
        if self.passes is not None:
            check_integer("passes", self.passes, 2)

    @cached_property
    def _relevance(self) -> Checkpoint:
        return self._classifier("relevance", "relevance")

    @cached_property
    def _masked_lm(self) -> Checkpoint:
        return Checkpoint(self.masked_lm, MASKED_HEAD, device=self.device)

    def _settings(self) -> dict[str, object]:
        models = {"relevance": self._relevance, "masked_lm": self._masked_lm}
        return {**super()._settings(), **models}
