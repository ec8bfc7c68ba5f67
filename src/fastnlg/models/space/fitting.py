"""From a corpus, read in chunks, to the term vectors of a latent space."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from fastnlg import _native
from fastnlg.base.settings import check_choice, check_integer
from fastnlg.io.files import FilePath
from fastnlg.models.training_text import text_chunks
from fastnlg.text.inputs import Column
from fastnlg.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from fastnlg.models.space.svd import Dense, Sparse

WEIGHTINGS = ("tfidf", "counts")
MAX_VALUES = 2**31  # In the vectors of all terms: 8 GB.

# A term outside every kept direction has a vector of rounding errors, whose cosines are arbitrary.
NOISE_LENGTH = 1e-6


def fit_projections(
    languages: Mapping[str, Column | FilePath],
    dimensions: int,
    weighting: str,
    tokenizer: Tokenizer,
    seed: int,
    encoding: str,
    threads: int,
) -> tuple[list[_native.Projection], Dense]:
    """One projection per language, and the singular values. The keys name the texts in errors."""
    check_integer("dimensions", dimensions, 1, _native.MAX_DIMENSIONS)
    check_choice("weighting", weighting, WEIGHTINGS)
    check_integer("seed", seed, 0)
    counters = _count(languages, dimensions, tokenizer, encoding)

    import numpy as np
    from scipy import sparse

    from fastnlg.models.space.svd import truncated_svd

    sides = [_weigh(counter, weighting) for counter in counters]
    matrix = sparse.csr_array(sparse.vstack([matrix for _, _, matrix in sides]))
    if matrix.nnz:
        vectors, values = truncated_svd(matrix, int(dimensions), int(seed), threads)
    else:
        vectors, values = np.zeros((0, 0), np.float32), np.zeros(0)
    vectors[np.einsum("ij,ij->i", vectors, vectors) < NOISE_LENGTH**2] = 0

    projections = []
    for vocabulary, weights, _ in sides:
        own, vectors = np.split(vectors, [len(weights)])
        projections.append(_native.Projection(vocabulary, weights.data, own.data, len(values)))
    return projections, values


def _count(
    languages: Mapping[str, Column | FilePath], dimensions: int, tokenizer: Tokenizer, encoding: str
) -> list[_native.TermCounter]:
    counters = {name: _native.TermCounter() for name in languages}
    for name, counter in counters.items():
        for chunk in text_chunks(languages[name], name, encoding):
            counter.add(tokenizer.native, chunk)
            terms = sum(each.terms for each in counters.values())
            if terms * min(dimensions, counter.sentences) > MAX_VALUES:
                raise ValueError(
                    f"{terms:,} distinct words of {dimensions} dimensions exceed the limit of "
                    f"{MAX_VALUES:,} values (8 GB); ask for fewer dimensions, or fit on a sample"
                )
    if len({counter.sentences for counter in counters.values()}) > 1:
        sizes = " but ".join(f"{counter.sentences} {name}" for name, counter in counters.items())
        raise ValueError(f"there are {sizes}; pass one translation for each source")
    return list(counters.values())


def _weigh(counter: _native.TermCounter, weighting: str) -> tuple[bytes, Dense, Sparse]:
    """The packed vocabulary, each term's weight, and the term-by-sentence matrix."""
    import numpy as np
    from scipy import sparse

    shape = sentences, size = counter.sentences, counter.terms
    vocabulary, *buffers = counter.finish()
    starts, terms, counts = map(np.frombuffer, buffers, (np.int64, np.uint32, np.uint32))
    weights = np.ones(size)
    values = counts.astype(np.float64)
    if weighting == "tfidf":
        weights += np.log((1 + sentences) / (1 + np.bincount(terms, minlength=size)))
        values *= weights[terms]
        sentence_of = np.repeat(np.arange(sentences), np.diff(starts))
        values /= np.sqrt(np.bincount(sentence_of, values**2))[sentence_of]
    matrix = sparse.csr_array((values, terms, starts), shape)
    return vocabulary, weights.astype(np.float32), matrix.T.tocsr()
