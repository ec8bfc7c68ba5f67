"""The table's class, its stored form, and the two default tables with their cache."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastnlg import _native
from fastnlg.base.arrays import Array, Vectors
from fastnlg.base.digests import fingerprint
from fastnlg.base.errors import FormatError, warn
from fastnlg.base.settings import check_integer
from fastnlg.io import storage
from fastnlg.io.files import FilePath
from fastnlg.io.storage import Stored, cache_folder
from fastnlg.models.semantic.derivation import compact_vectors, rank_weights, subword_weights
from fastnlg.models.semantic.encoder_files import read_encoder
from fastnlg.models.space.latent_space import LatentSpace
from fastnlg.models.subwords import Subwords
from fastnlg.models.word_vectors import WordVectors
from fastnlg.text.languages import language_code
from fastnlg.text.tokenizer import Tokenize, Tokenizer, as_tokenizer

if TYPE_CHECKING:
    from typing_extensions import Buffer

KIND = "a semantic table"
FORMAT_VERSION = 1
DEFAULT_DIMENSIONS = 128

# A model at a fixed revision, and the dimensions to keep. Both are under the Apache-2.0 licence.
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 64
MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    128,
)


@dataclass(frozen=True, eq=False, repr=False)
class SemanticTable:
    """A short vector and a weight for each token, with the tokeniser that finds the tokens.

    Make one with `default`, `from_model`, `from_vectors` or `load`. It is immutable and picklable,
    and threads may share it.

    Attributes:
        name: The model that the table was made from, or "vectors".
        tokenizer: The model's subword tokeniser, or the Tokenizer of the word vectors.

    >>> vectors = WordVectors.from_array(["ebb", "flow"], [[3, 4], [0, 2]])
    >>> SemanticTable.from_vectors(vectors).vectors.tolist()
    [[76, 102], [0, 127]]
    """

    native: _native.SemanticTable
    tokenizer: Subwords | Tokenizer
    name: str

    @classmethod
    def default(cls, language: str | None = None) -> SemanticTable:
        """The table that SemanticMatch uses unless it is given another.

        The first call downloads a model and needs the `semantic` extra. Later calls read the table
        from `fastnlg` in the user's cache folder.

        Args:
            language: "en" gives the small English table, and all else the multilingual one.
        """
        is_english = language is not None and language_code(language) == "en"
        return _cached(cache_folder().expanduser(), *(ENGLISH if is_english else MULTILINGUAL))

    @classmethod
    def from_model(cls, model: FilePath, dimensions: int = DEFAULT_DIMENSIONS) -> SemanticTable:
        """Make a table from the input embeddings of a sentence encoder, which is never run.

        Args:
            model: A name on the Hugging Face hub, with "@revision" if wanted, or a folder. It needs
                `model.safetensors`, and a WordPiece or Unigram `tokenizer.json`.
            dimensions: How many principal components to keep.
        """
        check_integer("dimensions", dimensions, 1, _native.MAX_TABLE_DIMENSIONS)
        source = os.fspath(model)
        subwords, embeddings = read_encoder(source)
        vectors = compact_vectors(embeddings, dimensions)
        name = os.path.abspath(source) if os.path.isdir(source) else source.partition("@")[0]
        return _join(os.path.basename(name), subwords, b"", vectors, subword_weights(subwords))

    @classmethod
    def from_vectors(
        cls, vectors: WordVectors | LatentSpace, dimensions: int = DEFAULT_DIMENSIONS
    ) -> SemanticTable:
        """Make a table of whole words, with no download.

        Args:
            vectors: The words' vectors. A word's weight grows with its place among them, so the
                most frequent should come first, as they do in a space and in the usual files.
            dimensions: How many principal components to keep.
        """
        check_integer("dimensions", dimensions, 1, _native.MAX_TABLE_DIMENSIONS)
        if isinstance(vectors, LatentSpace):
            vectors = WordVectors.from_space(vectors)
        if not isinstance(vectors, WordVectors):
            raise TypeError(
                f"the table is of type {type(vectors).__name__}; pass a SemanticTable, "
                "WordVectors, a LatentSpace or a path"
            )
        rows, words = (
            compact_vectors(vectors.vectors, dimensions),
            vectors.native.packed_vocabulary(),
        )
        return _join("vectors", vectors.tokenizer, words, rows, rank_weights(len(rows)))

    @classmethod
    def load(cls, path: FilePath, *, tokenize: Tokenize | Tokenizer | None = None) -> SemanticTable:
        """Read what `save` wrote.

        Args:
            path: The file.
            tokenize: For a table of words whose tokeniser is a function, which a file cannot hold.
        """
        with storage.loading(path) as stored:
            return cls.from_stored(stored, None if tokenize is None else as_tokenizer(tokenize))

    def save(self, path: FilePath) -> None:
        """Write the table and its tokeniser to one file, which needs no extra and no network."""
        storage.save(self.to_stored(), path)

    @property
    def vectors(self) -> Array:
        """A read-only row of 8-bit integers for each token."""
        import numpy as np

        return np.asarray(memoryview(self.native))

    @property
    def weights(self) -> Vectors:
        """How much each token counts. Rare tokens count most."""
        import numpy as np

        return np.frombuffer(self.native.weights(), np.float32)

    @cached_property
    def signature(self) -> str:
        """The name, the dimensions, and a hash of the vocabulary, the vectors and the weights."""
        own = self.tokenizer
        tokens = own.signature.encode() if isinstance(own, Subwords) else self.native.packed_words()
        digest = fingerprint(tokens, self.native, self.native.weights())
        return f"{self.name}-{self.native.dimensions}d-{digest}"

    def to_stored(self) -> Stored:
        """The table as our files hold it. Of a tokeniser that is a function, only the name."""
        native = self.native
        values: dict[str, object] = {"name": self.name, "dimensions": native.dimensions}
        sections: dict[str, Buffer] = {"vectors": native, "weights": native.weights()}
        sections["words"] = native.packed_words()
        if isinstance(self.tokenizer, Subwords):
            children = {"subwords": self.tokenizer.to_stored()}
            return Stored(KIND, FORMAT_VERSION, values, sections, children)
        values["tokenizer"] = self.tokenizer.to_stored()
        return Stored(KIND, FORMAT_VERSION, values, sections)

    @classmethod
    def from_stored(cls, stored: Stored, tokenizer: Tokenizer | None = None) -> SemanticTable:
        """The inverse of `to_stored`. `tokenizer` replaces that of a table of words."""
        stored.expect(KIND, FORMAT_VERSION)
        stored.expect_values(name=str, dimensions=int)
        values, sections = stored.values, stored.sections
        check_integer("dimensions", values["dimensions"], 1, _native.MAX_TABLE_DIMENSIONS)
        own: Subwords | Tokenizer
        if "subwords" in stored.children:
            subwords = Subwords.from_stored(stored.children["subwords"])
            own, native_subwords = subwords, subwords.native
        else:
            own, native_subwords = Tokenizer.from_stored(values["tokenizer"], tokenizer), None
        arrays = values["dimensions"], sections["vectors"], sections["weights"]
        native = _native.SemanticTable(native_subwords, bytes(sections["words"]), *arrays)
        return cls(native, own, values["name"])

    def __reduce__(self) -> tuple[Any, ...]:
        own = self.tokenizer if isinstance(self.tokenizer, Tokenizer) else None
        return self.from_stored, (self.to_stored(), own)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SemanticTable) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"<SemanticTable {self.signature}, {len(self.native):,} tokens>"

    def _identity(self) -> tuple[str, Subwords | Tokenizer]:
        return self.signature, self.tokenizer


def _join(
    name: str, tokenizer: Subwords | Tokenizer, words: bytes, vectors: Array, weights: Array
) -> SemanticTable:
    subwords = tokenizer.native if isinstance(tokenizer, Subwords) else None
    arrays = vectors.shape[1], vectors.data, weights.astype("float32").data
    return SemanticTable(_native.SemanticTable(subwords, words, *arrays), tokenizer, name)


@cache
def _cached(folder: Path, model: str, dimensions: int) -> SemanticTable:
    """The table from the cache, into which it is first put if it is missing or damaged."""
    path = folder / f"{os.path.basename(model)}-{dimensions}d-v{FORMAT_VERSION}.fastnlg"
    with suppress(OSError, FormatError):
        return SemanticTable.load(path)
    table = SemanticTable.from_model(model, dimensions)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        table.save(path)
    except OSError as error:
        warn(
            f"the semantic table cannot be cached ({error}), so each process will make it again; "
            "set XDG_CACHE_HOME to a folder that can be written"
        )
    return table
