"""The word-vector metrics beside plain NumPy, and the readers beside gensim."""

from collections import Counter

import numpy as np
import pytest
from gensim.models import KeyedVectors
from race import Peer

import fastnlg
from fastnlg import EmbeddingAverage, GreedyMatching, VectorExtrema, WordVectors

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def extremes(vectors):
    high, low = vectors.max(0), vectors.min(0)
    return np.where(high > -low, high, low)


def greedy(first, second):
    cosines = unit(first) @ unit(second).T
    return (cosines.max(0).mean() + cosines.max(1).mean()) / 2


WITH_NUMPY = {
    EmbeddingAverage: lambda first, second: unit(first.sum(0)) @ unit(second.sum(0)),
    VectorExtrema: lambda first, second: unit(extremes(first)) @ unit(extremes(second)),
    GreedyMatching: greedy,
}


def numpy_scorer(kind, words, values):
    rows = {word: row for row, word in enumerate(words)}
    table = np.vstack([values, values.mean(0)])

    def score(*texts):
        sides = [table[[rows.get(word, -1) for word in text.split()]] for text in texts]
        return WITH_NUMPY[kind](*sides) if all(map(len, sides)) else 0

    return score


@pytest.fixture(scope="module")
def vectors(pairs):
    """Random vectors of the usual 300 dimensions, for the corpus's most frequent words."""
    words = [word for word, _ in Counter(" ".join(pairs[1]).split()).most_common(50_000)]
    return WordVectors.from_array(words, np.random.default_rng(0).normal(size=(len(words), 300)))


@pytest.mark.parametrize("kind", WITH_NUMPY)
def test_metric(race, pairs, vectors, kind):
    metric, theirs = (
        kind(vectors, tokenize="none"),
        numpy_scorer(kind, vectors.words, vectors.vectors),
    )

    def ours(hypotheses, references, threads):
        return metric.corpus(hypotheses, references, threads=threads).segments

    peer = Peer("NumPy", lambda *columns: list(map(theirs, *columns)), every=40, tolerance=1e-5)
    race(f"{metric.name}, 300 dimensions", pairs, ours, [peer], rounds=2)


@pytest.mark.parametrize("name", ["vectors.vec", "vectors.bin"])
def test_reading(race, vectors, tmp_path, name):
    path, binary = str(tmp_path / name), name.endswith(".bin")
    written = KeyedVectors(300)
    written.add_vectors(vectors.words[:10_000], vectors.vectors[:10_000].round(5))
    written.save_word2vec_format(path, binary=binary)

    def ours(threads):
        return WordVectors.load(path, threads=threads).vectors

    peer = Peer("gensim", lambda: KeyedVectors.load_word2vec_format(path, binary=binary).vectors)
    race(f"reading {name}, {len(written):,} x 300", [], ours, [peer], rounds=3)


@pytest.mark.parametrize("kind", WITH_NUMPY)
def test_real_glove_vectors_on_dstc6_equal_numpy(data, kind):
    if data is None:
        pytest.skip("needs --data")
    path = data / "vectors/glove_twitter_25d_subset.txt"
    entries = [line.split(" ") for line in fastnlg.read_lines(path)]
    values = np.array([entry[1:] for entry in entries], float)
    theirs = numpy_scorer(kind, [entry[0] for entry in entries], values)

    replies = fastnlg.read_lines(data / "dstc6/systems/S_1.txt")
    groups = list(zip(*map(fastnlg.read_lines, sorted(data.glob("dstc6/ref.*.txt"))), strict=True))
    expected = [max(theirs(h, r) for r in group) for h, group in zip(replies, groups, strict=True)]
    found = kind(path, tokenize="none", unknown="mean").corpus(replies, groups).segments
    np.testing.assert_allclose(found, expected, rtol=0, atol=3e-6)
