"""The spaces and language models of the WMT-2007 studies, each fitted once and kept in a folder."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from examples.wmt07 import training_sentences
from fastnlg import LatentSpace, NgramModel, Tokenizer, read_lines

Model = TypeVar("Model", LatentSpace, NgramModel)

PARALLEL_PAIRS = 20_000  # The authors fit on 10,000 to 20,000.


class Space(NamedTuple):
    """The defaults are those of AMFM.fit. `sentences` is the size of a sample, or None for all."""

    sentences: int | None = None
    weighting: str = "tfidf"
    dimensions: int = 1000
    stem: bool = False


class Lm(NamedTuple):
    """Likewise. The tokeniser "unicode" drops punctuation and "intl" keeps it."""

    sentences: int | None = None
    order: int = 3
    tokenize: str = "unicode"


@dataclass(frozen=True)
class Models:
    data: Path
    folder: Path

    def space(self, language: str, recipe: Space) -> LatentSpace:
        def fit() -> LatentSpace:
            text = _sample(_text(self.data, language), recipe.sentences)
            tokenizer = Tokenizer("unicode", normalize="NFKC", stem=recipe.stem)
            return LatentSpace.fit(
                text, recipe.dimensions, weighting=recipe.weighting, tokenize=tokenizer
            )

        return self._kept(LatentSpace, [language, *recipe], fit)

    def lm(self, language: str, recipe: Lm) -> NgramModel:
        def fit() -> NgramModel:
            text = _sample(_text(self.data, language), recipe.sentences)
            tokenizer = Tokenizer(recipe.tokenize, recipe.tokenize != "unicode", "NFKC")
            return NgramModel.train(text, recipe.order, tokenize=tokenizer)

        return self._kept(NgramModel, [language, *recipe], fit)

    def parallel_space(self, source: str, target: str) -> LatentSpace:
        def fit() -> LatentSpace:
            folders = sorted(self.data.glob(f"train/{target if source == 'en' else source}-en*"))
            sides = ("tgt.txt", "src.txt") if source == "en" else ("src.txt", "tgt.txt")
            pairs = [
                pair
                for folder in folders
                for pair in zip(*(read_lines(folder / side) for side in sides), strict=True)
            ]
            return LatentSpace.fit_parallel(*zip(*_sample(pairs, PARALLEL_PAIRS), strict=True))

        return self._kept(LatentSpace, [source, target], fit)

    def _kept(self, kind: type[Model], words: list[object], fit: Callable[[], Model]) -> Model:
        path = self.folder / f"{kind.__name__}-{'-'.join(map(str, words))}.fastnlg"
        if not path.exists():
            print(f"fitting {path.stem}", file=sys.stderr)
            self.folder.mkdir(parents=True, exist_ok=True)
            fit().save(path)
        return _load(kind, path)


@cache
def _text(data: Path, languages: str) -> list[str]:
    """Of one language, or of several, as "en+fr"."""
    return [text for code in languages.split("+") for text in training_sentences(data, code)]


@cache
def _load(kind: type[Model], path: Path) -> Model:
    return kind.load(path)


def _sample(items: list, size: int | None) -> list:
    return items if size is None or size >= len(items) else random.Random(0).sample(items, size)
