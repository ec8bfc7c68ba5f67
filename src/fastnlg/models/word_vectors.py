"""A vector for each word."""

from __future__ import annotations

import sys
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

from fastnlg import _native
from fastnlg.base.arrays import Vectors
from fastnlg.base.digests import fingerprint
from fastnlg.base.settings import check_flag, check_integer, thread_count
from fastnlg.io.files import FilePath, suffix_of
from fastnlg.io.storage import Stored
from fastnlg.models.space.latent_space import LatentSpace
from fastnlg.models.vector_files import read_vectors
from fastnlg.text.inputs import Column, as_list
from fastnlg.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

KIND = "word vectors"
FORMAT_VERSION = 1
DEFAULT_TOKENIZER = Tokenizer()


@dataclass(frozen=True, eq=False, repr=False)
class WordVectors:
    """Words and their float32 vectors, for EmbeddingAverage, VectorExtrema and GreedyMatching.

    Make one with `load`, `from_array` or `from_space`. It is immutable and picklable, and threads
    may share it.

    >>> vectors = WordVectors.from_array(["ebb", "flow"], [[1, 0], [0.5, 2]])
    >>> vectors.words, vectors.dimensions
    (('ebb', 'flow'), 2)
    """

    native: _native.WordVectors
    tokenizer: Tokenizer = DEFAULT_TOKENIZER

    def __post_init__(self) -> None:
        if not isinstance(self.native, _native.WordVectors):
            raise TypeError("use WordVectors.load(path) or WordVectors.from_array(words, vectors)")

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        binary: bool | None = None,
        limit: int | None = None,
        threads: int | None = None,
    ) -> WordVectors:
        """Read GloVe's text, word2vec's text or binary, or fastText's .vec; each may be compressed.

        fastText's .bin is another format, and is refused.

        Args:
            binary: Whether it is word2vec's binary format; by default, if the suffix is .bin.
            limit: Read only this many words. These files start with the most frequent.
        """
        if binary is None:
            binary = suffix_of(path) == ".bin"
        check_flag("binary", binary)
        if limit is not None:
            check_integer("limit", limit, 1, sys.maxsize)
        return cls(read_vectors(path, binary, limit or sys.maxsize, thread_count(threads)))

    @classmethod
    def from_array(cls, words: Column, vectors: ArrayLike) -> WordVectors:
        """Copy a matrix that has a row for each of `words`, which are strings or integer ids."""
        import numpy as np

        names = [_encode(word) for word in as_list(words, "words")]
        values = np.ascontiguousarray(vectors, np.float32)
        if values.ndim != 2 or len(values) != len(names) or not values.size:
            raise ValueError(
                f"there are {len(names)} words and the vectors have the shape {values.shape}; "
                "pass at least one word, and a row for each"
            )
        check_integer("the vectors' length", values.shape[1], 1, _native.MAX_VECTOR_DIMENSIONS)
        sound = np.maximum(values.max(axis=1), -values.min(axis=1)) <= _native.MAX_VECTOR_VALUE
        if not sound.all():
            raise ValueError(f"vectors[{sound.argmin()}] holds NaN or a value beyond 1e9; mend it")
        if len(set(names)) < len(names):
            repeated = _decode(Counter(names).most_common(1)[0][0])
            raise ValueError(f"words holds {repeated!r} more than once; keep one of its vectors")
        return cls(_native.WordVectors(b"\xff".join([*names, b""]), values.data, values.shape[1]))

    @classmethod
    def from_space(cls, space: LatentSpace) -> WordVectors:
        """What each word adds to a sentence's projection, with the space's tokeniser."""
        vectors = space.term_vectors * space.term_weights[:, None]
        return cls(cls.from_array(space.vocabulary, vectors).native, space.tokenizer)

    @property
    def dimensions(self) -> int:
        return self.native.dimensions

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(map(_decode, self.native.packed_vocabulary().split(b"\xff")[:-1]))

    @property
    def vectors(self) -> Vectors:
        """A read-only row for each of `words`."""
        import numpy as np

        return np.asarray(memoryview(self.native))[:, : self.dimensions]

    @cached_property
    def signature(self) -> str:
        """The dimensions, and a hash of the words and vectors that is the same in every format."""
        return f"{self.dimensions}d-{fingerprint(self.native.packed_vocabulary(), self.native)}"

    def to_stored(self) -> Stored:
        """The vectors as our files hold them. Of a tokeniser that is a function, only the name."""
        values = {"dimensions": self.dimensions, "tokenizer": self.tokenizer.to_stored()}
        sections = {"words": self.native.packed_vocabulary(), "vectors": self.vectors.tobytes()}
        return Stored(KIND, FORMAT_VERSION, values, sections)

    @classmethod
    def from_stored(cls, stored: Stored) -> WordVectors:
        """The inverse of `to_stored`."""
        stored.expect(KIND, FORMAT_VERSION)
        words, vectors = bytes(stored.sections["words"]), bytes(stored.sections["vectors"])
        tokenizer = Tokenizer.from_stored(stored.values["tokenizer"])
        return _restore(words, vectors, stored.values["dimensions"], tokenizer)

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.native.packed_vocabulary(), self.vectors.tobytes(), self.dimensions
        return _restore, (*state, self.tokenizer)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WordVectors) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"<WordVectors {self.signature}, {len(self.native):,} words>"

    def _identity(self) -> tuple[str, Tokenizer]:
        return self.signature, self.tokenizer


def _restore(words: bytes, vectors: bytes, dimensions: int, tokenizer: Tokenizer) -> WordVectors:
    return WordVectors(_native.WordVectors(words, vectors, dimensions), tokenizer)


def _encode(word: object) -> bytes:
    if not isinstance(word, str | Integral):
        raise TypeError(f"words holds a value of type {type(word).__name__}; pass strings or ids")
    return str(word).encode(errors="surrogatepass")


def _decode(word: bytes) -> str:
    return word.decode(errors="backslashreplace")
