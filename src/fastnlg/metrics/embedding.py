"""Metrics on word vectors, as nlg-eval has them. The kernels are in cpp/metrics/embedding.cpp."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY, dataclass

from fastnlg import _native
from fastnlg.base.arrays import Values
from fastnlg.base.settings import check_choice, checked
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric
from fastnlg.io.files import FilePath
from fastnlg.models.space.latent_space import LatentSpace
from fastnlg.models.word_vectors import DEFAULT_TOKENIZER, WordVectors
from fastnlg.text.notices import report_notices
from fastnlg.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class _VectorMetric(TokenMetric):
    vectors: WordVectors | LatentSpace | FilePath | None = None
    _: KW_ONLY
    unknown: str = checked("auto", check_choice, ("auto", "mean", "skip"))

    range = (-1.0, 1.0)
    value_names = ("similarity",)

    def __post_init__(self) -> None:
        if isinstance(self.vectors, str | os.PathLike):
            object.__setattr__(self, "vectors", WordVectors.load(self.vectors))
        elif isinstance(self.vectors, LatentSpace):
            object.__setattr__(self, "vectors", WordVectors.from_space(self.vectors))
        elif not isinstance(self.vectors, WordVectors | None):
            raise TypeError(
                f"vectors is of type {type(self.vectors).__name__}; pass a path, a LatentSpace or "
                "WordVectors.from_array(words, vectors)"
            )
        super().__post_init__()

    def model_tokenizer(self) -> Tokenizer | None:
        """Vectors from a file come without a tokeniser, so the language may choose one."""
        own = self.vectors.tokenizer if isinstance(self.vectors, WordVectors) else None
        return None if own == DEFAULT_TOKENIZER else own

    def settings(self) -> dict[str, object]:
        return {"vectors": self.vectors, "tokenize": self.tokenizer, "unknown": self.unknown}

    def _native_vectors(self) -> _native.WordVectors:
        # Vectors fitted on a test set's references would not give the number that this name means.
        if not isinstance(self.vectors, WordVectors):
            raise ValueError(
                f"{self.name} needs word vectors; pass vectors= with the path of a GloVe, word2vec "
                f"or fastText file (on the command line, -m {self.default_name}:vectors=PATH)"
            )
        return self.vectors.native

    def kernel(self) -> _native.Kernel:
        return self.token_kernel(
            self.default_name, vectors=self._native_vectors(), unknown=self.unknown
        )


@dataclass(frozen=True)
class _SentenceCosine(_VectorMetric):
    def measure_pairs(
        self, candidates: _native.Texts, others: _native.Texts, threads: int
    ) -> Values:
        import numpy as np

        scores = np.empty((len(candidates), len(others)))
        options = self.tokenizer.native, isinstance(self, VectorExtrema), self.unknown
        notices = self._native_vectors().pairwise(
            *options, candidates, others, scores.data, threads
        )
        texts = len(candidates) + len(others)
        report_notices([(self.name, notices)], texts, "texts")
        return scores


@dataclass(frozen=True)
class EmbeddingAverage(_SentenceCosine):
    """The cosine of the summed word vectors.

    A segment takes its best reference, and the corpus the mean. A text without words gets 0.

    Args:
        vectors: WordVectors, the path of a GloVe, word2vec or fastText file, or a LatentSpace.
        tokenize: By default "13a", or a space's own. nlg-eval uses `nltk.word_tokenize`.
        lowercase: For vectors that are uncased, as GloVe's 6B and Twitter sets are.
        unknown: A word without a vector takes the "mean" of all vectors, or is left out: "skip".
            "auto" is "mean", except that a text in which no word has a vector gets 0.

    >>> vectors = WordVectors.from_array(["ebb", "flow", "tide"], [[1, 0], [0, 1], [3, 4]])
    >>> round(EmbeddingAverage(vectors).sentence("ebb flow", "tide"), 3)
    0.99
    """

    default_name = "embedding_average"


@dataclass(frozen=True)
class VectorExtrema(_SentenceCosine):
    """The cosine of the word vectors' extreme values.

    Each dimension takes the value of largest size among the words, the negative one on a tie. The
    options are those of EmbeddingAverage.

    >>> vectors = WordVectors.from_array(["ebb", "flow", "tide"], [[1, 0], [0, 1], [3, 4]])
    >>> round(VectorExtrema(vectors).sentence("ebb tide", "flow"), 3)
    0.8
    """

    default_name = "vector_extrema"


@dataclass(frozen=True)
class GreedyMatching(_VectorMetric):
    """The mean of each word's best cosine with a word on the other side.

    The two directions are averaged. The options are those of EmbeddingAverage.

    >>> vectors = WordVectors.from_array(["ebb", "flow", "tide"], [[1, 0], [0, 1], [3, 4]])
    >>> round(GreedyMatching(vectors).sentence("ebb flow", "tide"), 3)
    0.75
    """

    default_name = "greedy_matching"


for _metric in (EmbeddingAverage, VectorExtrema, GreedyMatching):
    register(_metric.default_name, _metric)
