"""Metrics on word vectors, as nlg-eval has them. The kernels are in cpp/metrics/embedding.cpp."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, ClassVar

from fastnlg import _native
from fastnlg.base.settings import check_choice
from fastnlg.core.formula import Formula
from fastnlg.core.metric import KernelMetric
from fastnlg.core.registry import register
from fastnlg.io.files import FilePath
from fastnlg.models.space.latent_space import LatentSpace
from fastnlg.models.word_vectors import DEFAULT_TOKENIZER, WordVectors
from fastnlg.text.notices import report_notices
from fastnlg.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class _VectorMetric(KernelMetric):
    vectors: WordVectors | LatentSpace | FilePath | None = None
    _: KW_ONLY
    unknown: str = "auto"

    range = (-1.0, 1.0)
    _kind: ClassVar[str]

    def __post_init__(self) -> None:
        check_choice("unknown", self.unknown, ("auto", "mean", "skip"))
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

    def _default_name(self) -> str:
        return self._kind

    def _model_tokenizer(self) -> Tokenizer | None:
        """Vectors from a file come without a tokeniser, so the language may choose one."""
        own = self.vectors.tokenizer if isinstance(self.vectors, WordVectors) else None
        return None if own == DEFAULT_TOKENIZER else own

    def _settings(self) -> dict[str, object]:
        return {"vectors": self.vectors, "tokenize": self._tokenizer(), "unknown": self.unknown}

    def _native_vectors(self) -> _native.WordVectors:
        # Vectors fitted on a test set's references would not give the number that this name means.
        if not isinstance(self.vectors, WordVectors):
            raise ValueError(
                f"{self.name} needs word vectors; pass vectors= with the path of a GloVe, word2vec "
                f"or fastText file (on the command line, -m {self._kind}:vectors=PATH)"
            )
        return self.vectors.native

    def _kernel(self) -> _native.Kernel:
        return _native.Kernel(
            self._kind,
            vectors=self._native_vectors(),
            tokenizer=self._tokenizer().native,
            unknown=self.unknown,
        )

    def _formula(self) -> Formula:
        return Formula("mean", columns=["similarity"])


@dataclass(frozen=True)
class _SentenceCosine(_VectorMetric):
    def _pairwise(
        self, candidates: _native.Texts, others: _native.Texts, threads: int
    ) -> NDArray[np.float64]:
        import numpy as np

        scores = np.empty((len(candidates), len(others)))
        options = self._tokenizer().native, isinstance(self, VectorExtrema), self.unknown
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

    _kind = "embedding_average"


@dataclass(frozen=True)
class VectorExtrema(_SentenceCosine):
    """The cosine of the word vectors' extreme values.

    Each dimension takes the value of largest size among the words, the negative one on a tie. The
    options are those of EmbeddingAverage.

    >>> vectors = WordVectors.from_array(["ebb", "flow", "tide"], [[1, 0], [0, 1], [3, 4]])
    >>> round(VectorExtrema(vectors).sentence("ebb tide", "flow"), 3)
    0.8
    """

    _kind = "vector_extrema"


@dataclass(frozen=True)
class GreedyMatching(_VectorMetric):
    """The mean of each word's best cosine with a word on the other side.

    The two directions are averaged. The options are those of EmbeddingAverage.

    >>> vectors = WordVectors.from_array(["ebb", "flow", "tide"], [[1, 0], [0, 1], [3, 4]])
    >>> round(GreedyMatching(vectors).sentence("ebb flow", "tide"), 3)
    0.75
    """

    _kind = "greedy_matching"


for _metric in (EmbeddingAverage, VectorExtrema, GreedyMatching):
    register(_metric._kind, _metric)
