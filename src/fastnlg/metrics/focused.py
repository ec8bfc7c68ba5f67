"""Metrics that each track one aspect of a segment. The kernels are in cpp/metrics/focused.cpp."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nsmallest

from fastnlg import _native
from fastnlg.base.digests import fingerprint
from fastnlg.base.settings import check_integer, checked
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric
from fastnlg.io.files import FilePath, read_lines
from fastnlg.models.space.latent_space import LatentSpace
from fastnlg.text.inputs import Corpus, Tokens, as_texts
from fastnlg.text.tokenizer import Tokenizer


@dataclass(frozen=True, kw_only=True)
class _Focused(TokenMetric):
    default_scheme = "auto-none"

    @property
    def needs_references(self) -> bool:
        return self.needs_fitting


@dataclass(frozen=True, kw_only=True)
class Length(_Focused):
    """The mean number of tokens in a hypothesis.

    Args:
        tokenize: By default, words are split at white space, and unspaced scripts into characters.
            "char" counts all characters but white space.

    >>> Length().corpus(["low tide", "the ferry leaves at noon"]).score
    3.5
    """

    range = (0.0, math.inf)

    def kernel(self) -> _native.Kernel:
        return self.token_kernel("length", source=False)

    def formula(self) -> Formula:
        return Formula("quotient", columns=["tokens", "segments"])


@dataclass(frozen=True, kw_only=True)
class Compression(_Focused):
    """The compression rate: tokens of the hypotheses over tokens of their sources.

    Lower is shorter. `parts["ratio"]` is the inverse, source over hypothesis. A corpus sums its
    tokens before dividing, and a divisor of 0 counts as 1. No zip program is involved.

    >>> result = Compression().corpus(["noon ferry"], sources=["the ferry leaves at noon"])
    >>> result.score, result.parts["ratio"].score
    (0.4, 2.5)
    """

    range = (0.0, math.inf)
    higher_is_better = False
    needs_sources = True
    reversed_parts = ("ratio",)

    def kernel(self) -> _native.Kernel:
        return self.token_kernel("length", source=True)

    def formula(self) -> Formula:
        return Formula("quotient", columns=["tokens", "source_tokens"], inverse="ratio")


@dataclass(frozen=True, kw_only=True)
class Repetition(_Focused):
    """The share of a hypothesis's n-grams that repeat an earlier one in it.

    This is seq-rep-n, 1 - distinct / all. A segment that is too short gets 0, and the corpus gets
    the mean.

    Args:
        order: The length of the n-grams.

    >>> Repetition(order=2).sentence("very very very low tide")
    0.25
    """

    order: int = checked(4, check_integer, 1, _native.MAX_ORDER)

    range = (0.0, 1.0)
    higher_is_better = False
    value_names = ("repeated",)

    def kernel(self) -> _native.Kernel:
        return self.token_kernel("repetition", order=self.order)


@dataclass(frozen=True, kw_only=True)
class RareWords(_Focused):
    """The share of tokens that are not common words.

    Args:
        common: The common words, or the path of a file of them; the tokeniser reads them too.
            Without it, they are the most frequent words of the references in hand.
        top: How many common words to take from the references. Ties go by alphabetical order.
        tokenize: "unicode" lower-cases and drops punctuation.

    >>> RareWords(common=["the", "is", "low"]).sentence("The estuary is low.")
    0.25
    """

    common: Collection[str] | FilePath | None = field(default=None, repr=False)
    top: int = checked(2000, check_integer, 1)

    range = (0.0, 1.0)
    default_scheme = "unicode"
    default_name = "rare_words"
    fits_each_group = True

    def __post_init__(self) -> None:
        super().__post_init__()
        common = self.common
        if common is None or isinstance(common, Tokens):
            return
        texts = read_lines(common) if isinstance(common, str | os.PathLike) else list(common)
        words = self._word_counts(as_texts(texts, "common"), 1)
        if not words:
            raise ValueError("common holds no words; pass some, or None to use the references'")
        object.__setattr__(self, "common", Tokens(sorted(words)))

    @property
    def needs_fitting(self) -> bool:
        return self.common is None

    def _word_counts(self, texts: _native.Texts, threads: int) -> dict[str, int]:
        return _native.TokenPool.read(self.tokenizer.native, texts, threads)[0].word_counts()

    def count_references(self, corpus: Corpus, threads: int) -> Counter[str]:
        return Counter(self._word_counts(corpus.references, threads))

    def with_counts(self, counts: Counter[str], threads: int) -> RareWords:
        if not counts:
            raise ValueError(f"{self.name} finds no words in the references; pass common=")
        common = nsmallest(self.top, counts, key=lambda word: (-counts[word], word))
        return replace(self, common=Tokens(sorted(common)))

    def settings(self) -> dict[str, object]:
        if not isinstance(self.common, Tokens):
            return super().settings()
        digest = fingerprint(ascii(list(self.common)).encode())
        return {**super().settings(), "common": f"{len(self.common)}-{digest}", "top": None}

    @cached_property
    def _common_pool(self) -> _native.TokenPool:
        return _native.TokenPool.read(
            Tokenizer(normalize=None).native, as_texts([self.common], "common"), 1
        )[0]

    def kernel(self) -> _native.Kernel:
        return self.token_kernel("rare_words", common=self._common_pool)

    def formula(self) -> Formula:
        return Formula("quotient", columns=["rare", "tokens"])


@dataclass(frozen=True, kw_only=True)
class Relevance(TokenMetric):
    """How similar a hypothesis is to its source: the cosine of their word counts.

    Args:
        space: A LatentSpace, or the path of one, in which to take the cosine instead. Then related
            words count too, and with a cross-language space the source may be in another language.
        tokenize: By default the space's tokeniser, or else "unicode", which lower-cases.
        lowercase: Ignore letter case, even if the tokeniser does not.

    >>> Relevance().sentence("The ferry is late.", source="Is it the tide?")
    0.5
    """

    space: LatentSpace | FilePath | None = None

    needs_references = False
    needs_sources = True
    default_scheme = "unicode"
    value_names = ("cosine",)

    def __post_init__(self) -> None:
        if isinstance(self.space, str | os.PathLike):
            function = self.tokenize if callable(self.tokenize) else None
            object.__setattr__(self, "space", LatentSpace.load(self.space, tokenize=function))
        if not isinstance(self.space, LatentSpace | None):
            kind = type(self.space).__name__
            raise TypeError(f"space is of type {kind}; pass a LatentSpace or a path")
        super().__post_init__()

    @property
    def range(self) -> tuple[float, float]:
        return (0.0 if self.space is None else -1.0, 1.0)

    def model_tokenizer(self) -> Tokenizer | None:
        return self.space.tokenizer if isinstance(self.space, LatentSpace) else None

    def settings(self) -> dict[str, object]:
        return {"space": self.space, "tokenize": self.tokenizer}

    def kernel(self) -> _native.Kernel:
        if not isinstance(self.space, LatentSpace):
            return self.token_kernel("word_cosine")
        source = (self.space.source or self.space).native
        return self.token_kernel("latent_cosine", target=self.space.native, source=source)


register("length", Length)
register("compression", Compression)
register("repetition", Repetition)
register("rare_words", RareWords)
register("relevance", Relevance)
