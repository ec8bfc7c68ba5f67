"""Fitting a latent space, similarity in it, and AM-FM."""

import unicodedata

import numpy as np
import pytest
from race import Peer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

import fastnlg

# The corpus has three languages and the space one; the peer and we skip the same words.
pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")

FITTED_SENTENCES = 10_000


def vectorizer():
    """Our default preprocessing, for scripts with spaces. Float32 is scikit-learn's faster type."""
    return TfidfVectorizer(
        preprocessor=lambda text: unicodedata.normalize("NFKC", text).lower(),
        token_pattern=r"[^\W_]+",
        dtype=np.float32,
    )


@pytest.fixture(scope="module")
def sentences(training_text, scale):
    count = max(500, round(FITTED_SENTENCES * scale))
    return training_text[:: len(training_text) // count][:count]


def test_similarity(race, pairs, sentences):
    space = fastnlg.LatentSpace.fit(sentences, 500)
    tfidf = vectorizer().set_params(vocabulary=space.vocabulary).fit(sentences)
    tfidf.idf_ = space.term_weights
    vectors = np.ascontiguousarray(space.term_vectors)

    def with_scikit_learn(hypotheses, references):
        first, second = (normalize(tfidf.transform(t) @ vectors) for t in (hypotheses, references))
        return np.einsum("ij,ij->i", first, second)

    def check(ours, theirs):
        # The pattern splits words at the few combining marks that NFKC leaves.
        assert np.mean(np.abs(ours - theirs) < 1e-5) > 0.999

    peer = Peer("scikit-learn", with_scikit_learn, every=5, check=check)
    race("similarity, 500 dimensions", pairs, space.similarity, [peer], rounds=3)


def test_fit(race, sentences):
    dimensions = len(sentences) // 10

    def ours(sentences, threads):
        return fastnlg.LatentSpace.fit(sentences, dimensions, threads=threads).singular_values

    def with_scikit_learn(sentences):
        matrix = vectorizer().fit_transform(sentences)
        return randomized_svd(matrix.T, dimensions, random_state=0)[1]

    def check(ours, theirs):
        # Both methods err low, so the larger estimate is the more accurate.
        np.testing.assert_allclose(ours, theirs, rtol=0.1)
        assert np.all(ours >= theirs * (1 - 1e-4))

    peer = Peer("scikit-learn randomized_svd", with_scikit_learn, check=check)
    work = f"fitting {len(sentences):,} sentences to {dimensions:,} dimensions"
    race(work, [sentences], ours, [peer], rounds=2)


@pytest.mark.slow
def test_amfm_in_hand(race, pairs):
    def ours(hypotheses, references, threads):
        return fastnlg.AMFM().corpus(hypotheses, references, threads=threads).score

    race("AM-FM, fitted in hand", pairs, ours, [], rounds=1)
