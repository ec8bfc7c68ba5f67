"""TER, WER, CER and TER-Plus."""

import jiwer
import pytest
import sacrebleu
from race import Peer

import fastnlg


def corpus_score(metric):
    def ours(hypotheses, references, threads):
        return metric.corpus(hypotheses, references, threads=threads).score

    return ours


def test_ter(race, pairs):
    def with_sacrebleu(hypotheses, references):
        return sacrebleu.corpus_ter(hypotheses, [references]).score

    peers = [Peer("sacrebleu", with_sacrebleu, every=331)]
    race("TER", pairs, corpus_score(fastnlg.TER()), peers, rounds=3)


@pytest.mark.parametrize(("name", "every"), [("wer", 5), ("cer", 20)])
def test_error_rate(race, pairs, name, every):
    def with_jiwer(hypotheses, references):
        return getattr(jiwer, name)(references, hypotheses)

    peers = [Peer("jiwer", with_jiwer, every=every)]
    race(name.upper(), pairs, corpus_score(fastnlg.metric(name)), peers, rounds=3)


def test_terp(race, pairs):
    """It has no peer to install."""
    sample = [column[::10] for column in pairs]
    race("TER-Plus", sample, corpus_score(fastnlg.TERPlus()), [], rounds=2)
