"""chrF, on a corpus and on all pairs."""

import fastchrf
import numpy as np
import sacrebleu
from race import Peer

import fastnlg


def test_chrf(race, pairs):
    def ours(hypotheses, references, threads):
        return fastnlg.ChrF().corpus(hypotheses, references, threads=threads).score

    def with_sacrebleu(hypotheses, references):
        return sacrebleu.corpus_chrf(hypotheses, [references]).score

    race("chrF", pairs, ours, [Peer("sacrebleu", with_sacrebleu, every=40)])


def test_chrf_segments(race, pairs):
    def ours(hypotheses, references, threads):
        return fastnlg.ChrF().corpus(hypotheses, references, threads=threads).segments

    def with_fastchrf(hypotheses, references):
        return np.ravel(fastchrf.pairwise_chrf(list(zip(hypotheses)), list(zip(references))))

    race("chrF of each segment", pairs, ours, [Peer("fastchrf", with_fastchrf, every=10)])


def test_chrf_of_all_pairs(race, pairs):
    def with_fastchrf(candidates, others):
        return fastchrf.pairwise_chrf([candidates], [others])[0]

    sides = [column[:512] for column in pairs]
    size = f"{len(sides[0])} x {len(sides[1])}"
    race(f"chrF, {size}", sides, fastnlg.ChrF().pairwise, [Peer("fastchrf", with_fastchrf)])
