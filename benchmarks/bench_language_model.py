"""Training, loading and querying a 5-gram model of the English training text."""

import kenlm
import numpy as np
import pytest
from race import Peer

from fastnlg import NgramModel, read_lines

ORDER = 5


@pytest.fixture(scope="module")
def files(training_text, tmp_path_factory):
    """The model as ARPA, in the order that lmplz writes, and in our own format."""
    folder = tmp_path_factory.mktemp("lm")
    paths = {"arpa": folder / "model.arpa", "own": folder / "model.fastnlg"}
    lm = NgramModel.train(training_text, ORDER, discount_fallback=True)
    for path in paths.values():
        lm.save(path)
    yield paths
    for path in paths.values():
        path.unlink()


def load_with_kenlm(path):
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


def assert_same_scores(ours, theirs):
    """kenlm sums a sentence in float32."""
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@pytest.fixture
def kenlm_loading(files, pairs):
    def check(ours, theirs):
        sample = pairs[0][::50]
        assert_same_scores(ours.log10_probs(sample), list(map(theirs.score, sample)))

    return Peer("kenlm loading ARPA", lambda *_: load_with_kenlm(files["arpa"]), check=check)


def test_log_probabilities(race, files, pairs):
    lm, peer = NgramModel.load(files["own"]), load_with_kenlm(files["arpa"])

    def with_kenlm(sentences):
        return list(map(peer.score, sentences))

    peers = [Peer("kenlm", with_kenlm, check=assert_same_scores)]
    race("5-gram log probabilities", pairs[:1], lm.log10_probs, peers)


def test_training(race, training_text, kenlm_loading):
    def ours(sentences, threads):
        return NgramModel.train(sentences, ORDER, discount_fallback=True, threads=threads)

    race("training a 5-gram model", [training_text], ours, [kenlm_loading], rounds=2)


@pytest.mark.parametrize(
    ("form", "label", "rounds"), [("arpa", "ARPA", 2), ("own", "our format", 7)]
)
def test_loading(race, files, kenlm_loading, form, label, rounds):
    def ours(threads):
        return NgramModel.load(files[form], threads=threads)

    race(f"loading it from {label}", [], ours, [kenlm_loading], rounds=rounds)


@pytest.mark.parametrize(
    ("name", "lines", "options"),
    [
        ("order3", None, {"order": 3}),
        ("order5.pruned", None, {"order": 5, "prune": (0, 0, 1)}),
        ("tiny.fallback", 8, {"order": 3, "discount_fallback": True}),
    ],
)
def test_training_equals_lmplz(data, tmp_path, name, lines, options):
    if data is None:
        pytest.skip("needs the models that lmplz made, from --data")
    text = read_lines(data / "kenlm/train.txt")[:lines]
    NgramModel.train(text, **options).save(tmp_path / "ours.arpa")
    ours, theirs = read_weights(tmp_path / "ours.arpa"), read_weights(data / f"kenlm/{name}.arpa")
    assert list(ours) == list(theirs)
    np.testing.assert_allclose(list(ours.values()), list(theirs.values()), rtol=0, atol=1e-5)

    sentences = read_lines(data / "kenlm/test.txt")
    for path in (tmp_path / "ours.arpa", data / f"kenlm/{name}.arpa"):
        peer = load_with_kenlm(path)
        found = NgramModel.load(path).token_log10_probs(sentences)
        expected = [[word[0] for word in peer.full_scores(sentence)] for sentence in sentences]
        assert [values.tolist() for values in found] == expected


def read_weights(path):
    rows = [[*line.split("\t"), 0] for line in read_lines(path) if "\t" in line]
    return {row[1]: (float(row[0]), float(row[2])) for row in rows}
