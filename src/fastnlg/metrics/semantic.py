"""Semantic match. The kernel is in cpp/metrics/semantic.cpp, and the matching in cpp/semantic/."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fastnlg import _native
from fastnlg.base.errors import printable
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric
from fastnlg.io.files import FilePath
from fastnlg.models.semantic.table import SemanticTable
from fastnlg.models.space.latent_space import LatentSpace
from fastnlg.models.word_vectors import DEFAULT_TOKENIZER, WordVectors
from fastnlg.text.inputs import as_corpus
from fastnlg.text.tokenizer import Tokenizer

# `align` calls two tokens matched if they are each other's best, with at least this credit.
LEAST_MATCHED_CREDIT = 0.45


class AlignedToken(NamedTuple):
    """A token's text, its weight, its credit from 0 to 1, and the index of its match, if any."""

    text: str
    weight: float
    credit: float
    match: int | None


@dataclass(frozen=True)
class TokenAlignment:
    """The tokens of a pair. Printed, it has a line for each match and each unmatched token."""

    hypothesis: tuple[AlignedToken, ...]
    reference: tuple[AlignedToken, ...]

    @property
    def matched(self) -> list[tuple[str, str]]:
        """Each matched token of the hypothesis, with its match in the reference."""
        pairs = ((token.text, token.match) for token in self.hypothesis)
        return [(text, self.reference[match].text) for text, match in pairs if match is not None]

    @property
    def extra(self) -> list[str]:
        """The unmatched tokens of the hypothesis."""
        return [token.text for token in self.hypothesis if token.match is None]

    @property
    def missing(self) -> list[str]:
        """The unmatched tokens of the reference."""
        return [token.text for token in self.reference if token.match is None]

    def __str__(self) -> str:
        lines = [
            (own.text, "-" if own.match is None else self.reference[own.match].text, own.credit)
            for own in self.hypothesis
        ]
        lines += [("-", own.text, own.credit) for own in self.reference if own.match is None]
        cells = [("HYP", "REF", "credit")]
        cells += [(printable(one), printable(other), f"{value:.2f}") for one, other, value in lines]
        left, right = (max(len(row[column]) for row in cells) for column in (0, 1))
        return "\n".join(f"{one:{left}}  {other:{right}}  {value}" for one, other, value in cells)


@dataclass(frozen=True)
class SemanticMatch(TokenMetric):
    """Overlap of meaning, from tokens that are matched through a table of embeddings.

    It follows BERTScore (Zhang et al. 2020), but runs no network. The score is 0.8 times the F1 of
    the parts "precision" and "recall", plus 0.2 times the part "chrf". All run from 0 to 1. A
    segment takes its best reference, and a corpus the mean. Compare only scores from one table.

    Args:
        table: A SemanticTable, the path of a saved table, the folder of a sentence encoder,
            WordVectors or a LatentSpace. By default it is made on first use from a model on the
            Hugging Face hub, which needs the `semantic` extra, and is then cached.
        language: With no `table`, "en" takes the small English table, and all else the
            multilingual one.
        tokenize: Only for a table of words. By default it is the table's own.

    >>> words = ["ferry", "boat", "noon", "midday"]
    >>> vectors = WordVectors.from_array(words, [[9, 1], [8, 2], [1, 9], [2, 8]])
    >>> SemanticMatch(vectors).align("boat leaves at midday", "ferry leaves at noon").matched
    [('boat', 'ferry'), ('leaves', 'leaves'), ('at', 'at'), ('midday', 'noon')]
    """

    table: SemanticTable | WordVectors | LatentSpace | FilePath | None = None

    range = (0.0, 1.0)
    default_name = "semantic"
    value_names = ("semantic", "precision", "recall", "chrf")
    takes_tokens = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "table", _as_table(self.table))
        if self._word_tokenizer is None and self.tokenize not in (None, "char"):
            raise ValueError(
                "a table of subwords has its own tokeniser; drop tokenize, or pass tokenize='char' "
                "only to score text that has not been decoded"
            )
        super().__post_init__()

    @property
    def loaded_table(self) -> SemanticTable:
        """The table that was given, or else the default for the language."""
        given = self.table
        return given if isinstance(given, SemanticTable) else SemanticTable.default(self.language)

    @property
    def _word_tokenizer(self) -> Tokenizer | None:
        own = self.table.tokenizer if isinstance(self.table, SemanticTable) else None
        return own if isinstance(own, Tokenizer) else None

    def model_tokenizer(self) -> Tokenizer | None:
        """Subwords split the text that chrF reads. For plain word vectors, the language chooses."""
        own = self._word_tokenizer or Tokenizer("char")
        return None if own == DEFAULT_TOKENIZER else own

    def settings(self) -> dict[str, object]:
        words = self.tokenizer if self._word_tokenizer else None
        return {**super().settings(), "table": self.loaded_table, "tokenize": words}

    def table_to_store(self) -> SemanticTable:
        """The table, with this metric's tokeniser if it is a table of words."""
        table = self.loaded_table
        return replace(table, tokenizer=self.tokenizer) if self._word_tokenizer else table

    def kernel_options(self) -> dict[str, Any]:
        """What a kernel needs to compute this score."""
        return {
            "semantic_table": self.loaded_table.native,
            "tokenizer": self.tokenizer.native,
            "characters": Tokenizer("char", self.lowercase, self.normalize).native,
        }

    def kernel(self) -> _native.Kernel:
        return _native.Kernel("semantic", **self.kernel_options())

    def align(self, hypothesis: str, reference: str) -> TokenAlignment:
        """Show why a pair gets its score.

        Args:
            hypothesis: A text.
            reference: The one text to compare it with.

        Returns:
            The tokens of both, with the credits and weights that give precision and recall.
        """
        if not isinstance(hypothesis, str) or not isinstance(reference, str):
            raise TypeError("align compares two strings; pass one hypothesis and one reference")
        corpus = as_corpus([hypothesis], [reference], None)
        own, theirs, best = self.loaded_table.native.align(self.tokenizer.native, corpus)
        forward = {at: other for at, other in best if own[at][2] >= LEAST_MATCHED_CREDIT}
        backward = {other: at for at, other in forward.items()}
        return TokenAlignment(
            tuple(AlignedToken(*token, forward.get(at)) for at, token in enumerate(own)),
            tuple(AlignedToken(*token, backward.get(at)) for at, token in enumerate(theirs)),
        )


def _as_table(
    table: SemanticTable | WordVectors | LatentSpace | FilePath | None,
) -> SemanticTable | None:
    if isinstance(table, str | os.PathLike):
        return (SemanticTable.from_model if os.path.isdir(table) else SemanticTable.load)(table)
    return table if isinstance(table, SemanticTable | None) else SemanticTable.from_vectors(table)


register("semantic", SemanticMatch)
