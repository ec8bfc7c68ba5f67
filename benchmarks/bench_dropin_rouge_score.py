"""rouge-score's interface, called in a loop."""

from functools import partial

import rouge_score_rs
from race import Peer
from rouge_score import rouge_scorer as original

from fastnlg.compat.rouge_score import rouge_scorer


def in_a_loop(module, hypotheses, references, threads=None):
    scorer = module.RougeScorer(["rouge1", "rouge2", "rougeL"])
    return [scores["rougeL"].fmeasure for scores in map(scorer.score, references, hypotheses)]


def test_score_in_a_loop(race, pairs):
    peers = [
        Peer("rouge-score", partial(in_a_loop, original), every=4),
        Peer("rouge-score-rs", partial(in_a_loop, rouge_score_rs)),
    ]
    sample = [column[::10] for column in pairs]
    race("drop-in `RougeScorer.score`", sample, partial(in_a_loop, rouge_scorer), peers)
