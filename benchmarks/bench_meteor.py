"""Both forms of METEOR. No time includes the loading of word lists, on either side."""

import shutil

import numpy as np
import pytest
from meteor_peers import nltk_wordnet
from nltk.translate.meteor_score import single_meteor_score
from pycocoevalcap.meteor.meteor import Meteor
from race import Peer

import fastnlg


def test_meteor(race, pairs, tmp_path):
    metric = fastnlg.METEOR(tokenize="none")
    metric.sentence("load", "data")

    def ours(hypotheses, references, threads):
        return metric.corpus(hypotheses, references, threads=threads).score

    def with_nltk(hypotheses, references):
        words = zip(map(str.split, references), map(str.split, hypotheses), strict=True)
        return np.mean([single_meteor_score(*pair, wordnet=wordnet) for pair in words])

    with nltk_wordnet(tmp_path) as wordnet:
        race("METEOR", pairs, ours, [Peer("NLTK", with_nltk, every=50)])


@pytest.mark.skipif(not shutil.which("java"), reason="the peer needs Java")
def test_meteor15(race, pairs):
    metric = fastnlg.METEOR15()
    metric.sentence("load", "data")

    def ours(hypotheses, references, threads):
        return metric.corpus(hypotheses, references, threads=threads).score

    def with_the_jar(hypotheses, references):
        by_item = [dict(enumerate(zip(column))) for column in (references, hypotheses)]
        return jar.compute_score(*by_item)[0]

    if race.with_peers:
        jar = Meteor()
        with_the_jar(["load"], ["data"])
    sample = [column[::10] for column in pairs]
    peers = [Peer("pycocoevalcap", with_the_jar, every=4)]
    race("Meteor 1.5, a tenth of the corpus", sample, ours, peers, rounds=3)
