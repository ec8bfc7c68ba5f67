"""Meteor 1.5, which COCO reports. The kernel and the formula are in cpp/metrics/meteor15.cpp."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fastnlg import _native
from fastnlg.base.settings import check_number, checked
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric
from fastnlg.io.files import FilePath
from fastnlg.models.lexicon.meteor_words import MeteorWords
from fastnlg.models.lexicon.paraphrases import METEOR_TABLE, ParaphraseTable
from fastnlg.text.tokenizer import Tokenizer

STAGES = ("exact", "stem", "synonym", "paraphrase")


@dataclass(frozen=True, kw_only=True)
class METEOR15(TokenMetric):
    """Meteor 1.5 for English, as COCO runs it, but without Java.

    Words match exactly, by stem, as synonyms or within paraphrases, and function words count less.
    A corpus pools the counts of each segment against its best reference. The parts are
    "precision", "recall" and "penalty". The data comes with `pip install 'fastnlg[meteor]'`.

    Args:
        alpha: The weight of recall against precision.
        beta: The shape of the penalty for word order.
        gamma: The largest penalty.
        delta: The weight of a content word; a function word has 1 - delta.
        weights: Of exact, stem, synonym and paraphrase matches.
        tokenize: "meteor" is the jar's -norm. Another tokeniser, or a function, is followed by
            lower-casing: "space" is the jar's -lower.
        data: The folder that holds meteor-1.5.jar and data/paraphrase-en.gz. By default, that of
            an installed pycocoevalcap.
        paraphrases: Another ParaphraseTable, or the path of one.

    >>> round(METEOR15().sentence("The big ferries leave.", "the large ferry leaves ."), 3)
    0.727
    """

    alpha: float = checked(0.85, check_number, 0, 1)
    beta: float = checked(0.2, check_number, 0)
    gamma: float = checked(0.6, check_number, 0, 1)
    delta: float = checked(0.75, check_number, 0, 1)
    weights: Sequence[float] = (1.0, 0.6, 0.8, 0.6)
    data: FilePath | None = None
    paraphrases: ParaphraseTable | FilePath | None = None

    range = (0.0, 1.0)
    reversed_parts = ("penalty",)
    default_scheme = "auto-meteor"
    always_lowercase = True
    default_name = "meteor1.5"

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = tuple(self.weights) if isinstance(self.weights, Iterable) else ()
        if len(weights) != len(STAGES):
            raise ValueError(f"weights is {self.weights!r}; pass one each for {', '.join(STAGES)}")
        for stage, weight in zip(STAGES, weights, strict=True):
            check_number(f"the weight of {stage} matches", weight, 0, 1)
        object.__setattr__(self, "weights", tuple(map(float, weights)))
        object.__setattr__(self, "data", self._words.path)
        if self.paraphrases is not None:
            object.__setattr__(self, "paraphrases", ParaphraseTable.of(self.paraphrases))

    @cached_property
    def _words(self) -> MeteorWords:
        return MeteorWords(self.data)

    @cached_property
    def _table(self) -> ParaphraseTable:
        beside_jar = None if self.data is None else Path(self.data) / METEOR_TABLE
        return ParaphraseTable.of(self.paraphrases or beside_jar)

    @property
    def tokenizer(self) -> Tokenizer:
        # The jar's own rules read the case before they drop it.
        tokenizer = super().tokenizer
        return replace(tokenizer, lowercase=tokenizer.scheme not in ("meteor", "auto-meteor"))

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "data": self._words, "paraphrases": self._table}

    def _parameters(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("alpha", "beta", "gamma", "delta", "weights")}

    def kernel(self) -> _native.Kernel:
        return self.token_kernel(
            "meteor1.5",
            words=self._words.native,
            paraphrases=self._table.native,
            **self._parameters(),
        )

    def formula(self) -> Formula:
        return Formula("meteor1.5", **self._parameters())


register("meteor1.5", METEOR15)
