"""Latent semantic spaces, of one language or two. The projection is in cpp/space."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fastnlg import _native
from fastnlg.base.arrays import Values, Vectors
from fastnlg.base.digests import fingerprint
from fastnlg.base.settings import check_choice, thread_count
from fastnlg.core.formula import Formula
from fastnlg.io import storage
from fastnlg.io.files import FilePath
from fastnlg.io.storage import Stored
from fastnlg.models.space.fitting import WEIGHTINGS, fit_projections
from fastnlg.text.inputs import Column, as_corpus, as_texts
from fastnlg.text.notices import report_notices
from fastnlg.text.tokenizer import Tokenize, Tokenizer, as_tokenizer, choose_tokenizer

KIND = "a latent space"
FORMAT_VERSION = 1
DEFAULT_DIMENSIONS = 1000
AMFM_TOKENIZER = Tokenizer("unicode", normalize="NFKC")


@dataclass(frozen=True, eq=False, repr=False)
class LatentSpace:
    """Maps a sentence's weighted word counts by the first left singular vectors of a corpus.

    Make one with `fit`, `fit_parallel` or `load`. It is immutable and picklable, and threads may
    share it. Word order plays no part, and unknown words are skipped.

    >>> text = ["the tide is low", "the tide is high", "tickets are sold on board"]
    >>> space = LatentSpace.fit(text, dimensions=2)
    >>> space.similarity(["low tide", "low tide"], ["high", "tickets"]).round(2) + 0
    array([1., 0.])

    Attributes:
        singular_values: Of the term-by-sentence matrix, largest first; one per dimension.
        source: For a cross-language space, the half that reads the source language. All else
            concerns the target language.
    """

    native: _native.Projection
    tokenizer: Tokenizer
    weighting: str
    singular_values: Values
    source: LatentSpace | None = None

    @classmethod
    def fit(
        cls,
        sentences: Column | FilePath,
        dimensions: int = DEFAULT_DIMENSIONS,
        *,
        weighting: str = "tfidf",
        tokenize: Tokenize | Tokenizer | None = None,
        language: str | None = None,
        seed: int = 0,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> LatentSpace:
        """Take the truncated SVD of a corpus's term-by-sentence matrix.

        Args:
            sentences: Texts, or the path of a file with one a line. They are read once, in chunks.
            dimensions: At most 4,096. A small corpus gives as many as its matrix's rank.
            weighting: "tfidf", as scikit-learn's TfidfVectorizer has it, or "counts".
            tokenize: A tokeniser's name, a function or a Tokenizer, which the space keeps. The
                default is "unicode" after NFKC.
            language: Chooses the tokeniser, as it does for a metric.
            seed: Of the randomised SVD, which large corpora get.
            encoding: That of the file.
        """
        tokenize = choose_tokenizer(AMFM_TOKENIZER, tokenize, language)
        languages = {"sentences": sentences}
        options = dimensions, weighting, tokenize, seed, encoding, threads
        return _with_words(cls.fit_languages(languages, *options), *languages)

    @classmethod
    def fit_parallel(
        cls,
        sources: Column | FilePath,
        targets: Column | FilePath,
        dimensions: int = DEFAULT_DIMENSIONS,
        *,
        weighting: str = "tfidf",
        tokenize: Tokenize | Tokenizer | None = None,
        language: str | None = None,
        seed: int = 0,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> LatentSpace:
        """A cross-language space: `fit` on the stacked matrices of sentences and translations.

        >>> space = LatentSpace.fit_parallel(["la marée", "le billet"], ["tide", "ticket"])
        >>> space.similarity(["tide", "tide"], ["marée", "billet"]).round(2) + 0
        array([1., 0.])
        """
        tokenize = choose_tokenizer(AMFM_TOKENIZER, tokenize, language)
        languages = {"sources": sources, "targets": targets}
        options = dimensions, weighting, tokenize, seed, encoding, threads
        return _with_words(cls.fit_languages(languages, *options), *languages)

    @classmethod
    def load(cls, path: FilePath, *, tokenize: Tokenize | Tokenizer | None = None) -> LatentSpace:
        """Read what `save` wrote. `tokenize` replaces the stored tokeniser."""
        tokenizer = None if tokenize is None else as_tokenizer(tokenize)
        with storage.loading(path) as stored:
            return cls.from_stored(stored, tokenizer)

    def save(self, path: FilePath) -> None:
        """Write the space with its tokeniser."""
        storage.save(self.to_stored(), path)

    @property
    def dimensions(self) -> int:
        return self.native.dimensions

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """The known words, from the one in most sentences down."""
        words = self.native.packed_vocabulary().split(b"\xff")[:-1]
        return tuple(word.decode(errors="surrogatepass") for word in words)

    @property
    def term_vectors(self) -> Vectors:
        """A read-only row per word of `vocabulary`. The columns are the left singular vectors."""
        import numpy as np

        return np.asarray(memoryview(self.native))

    @property
    def term_weights(self) -> Vectors:
        """What one occurrence of each word counts for: its IDF, or 1 under raw counts."""
        import numpy as np

        return np.frombuffer(self.native.weights(), np.float32)

    @property
    def signature(self) -> str:
        """The dimensions, the weighting, a hash of the words and vectors, and the tokeniser."""
        return f"{self.dimensions}d-{self.weighting}-{self._fingerprint}+{self.tokenizer.signature}"

    def project(self, sentences: Column, *, threads: int | None = None) -> Vectors:
        """A row per sentence: the sum of its words' vectors, each times the word's weight."""
        import numpy as np

        texts = as_texts(_column(sentences, "sentences"), "sentences")
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        self.native.project(self.tokenizer.native, texts, vectors.data, thread_count(threads))
        return vectors

    def similarity(
        self, hypotheses: Column, references: Column, *, threads: int | None = None
    ) -> Values:
        """The cosine of each hypothesis with its closest reference, or 0 for a zero vector.

        A cross-language space takes one source per hypothesis in place of the references.
        """
        texts, others = _column(hypotheses, "hypotheses"), _column(references, "references")
        corpus = as_corpus(texts, None, others) if self.source else as_corpus(texts, others, None)
        plan = _native.Plan([_native.Kernel("latent_cosine", **self.kernel_options())])
        [(rows, _, notices)] = plan.measure(corpus, thread_count(threads), None)
        report_notices([("LatentSpace", notices)], len(corpus))
        return Formula("mean", columns=["cosine"]).segments(rows)

    def kernel_options(self) -> dict[str, object]:
        """The space as the kernels of cpp/metrics/amfm.cpp take it."""
        projections = {side: half.native for side, half in self._halves().items()}
        return {**projections, "tokenizer": self.tokenizer.native}

    def to_stored(self) -> Stored:
        """The space as our files hold it. Of a tokeniser that is a function, only the name."""
        import numpy as np

        values = {"weighting": self.weighting, "tokenizer": self.tokenizer.to_stored()}
        sections = {
            "vocabulary": memoryview(self.native.packed_vocabulary()),
            "weights": self.term_weights.data,
            "vectors": np.ascontiguousarray(self.term_vectors).data,
            "singular_values": self.singular_values.data,
        }
        children = {"source": self.source.to_stored()} if self.source else {}
        return Stored(KIND, FORMAT_VERSION, values, sections, children)

    @classmethod
    def from_stored(cls, stored: Stored, tokenizer: Tokenizer | None = None) -> LatentSpace:
        """The inverse of `to_stored`."""
        stored.expect(KIND, FORMAT_VERSION)
        tokenizer = Tokenizer.from_stored(stored.values["tokenizer"], tokenizer)
        check_choice("weighting", stored.values["weighting"], WEIGHTINGS)
        sections, source = stored.sections, stored.children.get("source")
        values = _frozen_array(bytes(sections["singular_values"]))
        native = _native.Projection(
            sections["vocabulary"], sections["weights"], sections["vectors"], len(values)
        )
        half = cls.from_stored(source, tokenizer) if source else None
        return cls(native, tokenizer, stored.values["weighting"], values, half)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_stored, (self.to_stored(), self.tokenizer)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LatentSpace) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        words = " + ".join(f"{len(half.term_weights):,}" for half in self._halves().values())
        return f"<LatentSpace {self.signature}, {words} words>"

    @classmethod
    def fit_languages(
        cls,
        languages: Mapping[str, Column | FilePath],
        dimensions: int,
        weighting: str = "tfidf",
        tokenize: Tokenize | Tokenizer = AMFM_TOKENIZER,
        seed: int = 0,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> LatentSpace:
        """The target language comes last. Text without words gives a space where all is zero."""
        tokenizer = as_tokenizer(tokenize)
        (*source, target), values = fit_projections(
            languages, dimensions, weighting, tokenizer, seed, encoding, thread_count(threads)
        )
        shared = tokenizer, weighting, _frozen_array(values.tobytes())
        return cls(target, *shared, cls(source[0], *shared) if source else None)

    def _halves(self) -> dict[str, LatentSpace]:
        return {"source": self.source, "target": self} if self.source else {"target": self}

    def _identity(self) -> tuple[str, Tokenizer]:
        return self._fingerprint, self.tokenizer

    @cached_property
    def _fingerprint(self) -> str:
        vectors = self.term_vectors
        # In blocks, since the rows are padded and a contiguous copy would be large.
        blocks = (vectors[first : first + 1024].tobytes() for first in range(0, len(vectors), 1024))
        hashes = [
            *map(fingerprint, blocks),
            self.source._fingerprint if self.source else "",  # noqa: SLF001
        ]
        return fingerprint(
            self.native.packed_vocabulary(), self.native.weights(), "".join(hashes).encode()
        )


def _with_words(space: LatentSpace, *names: str) -> LatentSpace:
    """The space, unless one of its languages, whose texts have these names, has no words."""
    for name, half in zip(names, filter(None, [space.source, space]), strict=True):
        if not len(half.term_weights):
            raise ValueError(f"the {name} have no words to fit a space on; pass some text")
    return space


def _column(texts: Column, name: str) -> Column:
    if texts is None or isinstance(texts, str):
        raise TypeError(f"{name} is not a list; pass one with an item per sentence")
    return texts


def _frozen_array(values: bytes) -> Values:
    import numpy as np

    return np.frombuffer(values, np.float64)
