"""NIST and CIDEr, each with the counting of its table."""

from nltk.translate.nist_score import corpus_nist
from pycocoevalcap.cider.cider import Cider
from race import Peer

import fastnlg


def test_nist(race, pairs):
    def ours(hypotheses, references, threads):
        return fastnlg.NIST(tokenize="none").corpus(hypotheses, references, threads=threads).score

    def with_nltk(hypotheses, references):
        return corpus_nist([[r.split()] for r in references], [h.split() for h in hypotheses])

    race("NIST", pairs, ours, [Peer("NLTK", with_nltk, every=20)], rounds=3)


def test_cider(race, pairs):
    def ours(hypotheses, references, threads):
        return fastnlg.CIDEr(tokenize="none").corpus(hypotheses, references, threads=threads).score

    def with_pycocoevalcap(hypotheses, references):
        columns = [{i: [text] for i, text in enumerate(c)} for c in (references, hypotheses)]
        return Cider().compute_score(*columns)[0]

    race("CIDEr", pairs, ours, [Peer("pycocoevalcap", with_pycocoevalcap, every=50)], rounds=3)
