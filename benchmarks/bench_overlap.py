"""BLEU and ROUGE."""

import bleuscore
import fast_rouge
import numpy as np
import sacrebleu
from race import Peer
from rouge_score.rouge_scorer import RougeScorer

import fastnlg

ROUGE_TYPES = ["rouge1", "rouge2", "rougeL"]


def test_bleu(race, pairs):
    def ours(hypotheses, references, threads):
        return fastnlg.BLEU().corpus(hypotheses, references, threads=threads).score

    def with_sacrebleu(hypotheses, references):
        return sacrebleu.corpus_bleu(hypotheses, [references], force=True).score

    def with_bleuscore(hypotheses, references):
        groups = [[reference] for reference in references]
        return 100 * bleuscore.compute(groups, hypotheses, max_order=4, smooth=False)["bleu"]

    peers = [Peer("sacrebleu", with_sacrebleu, every=10), Peer("bleuscore", with_bleuscore)]
    race("BLEU", pairs, ours, peers)


def test_sentence_bleu(race, pairs):
    def ours(hypotheses, references, threads):
        return list(map(fastnlg.BLEU().sentence, hypotheses, references))

    def with_sacrebleu(hypotheses, references):
        scores = map(sacrebleu.sentence_bleu, hypotheses, zip(references))
        return [result.score for result in scores]

    sample = [column[::20] for column in pairs]
    race("BLEU, one `sentence` call at a time", sample, ours, [Peer("sacrebleu", with_sacrebleu)])


def test_rouge(race, pairs):
    metrics = [fastnlg.ROUGE(name, tokenize="ascii") for name in ROUGE_TYPES]

    def ours(hypotheses, references, threads):
        scores = fastnlg.score(hypotheses, references, metrics, threads=threads)
        return [result.score for result in scores.values()]

    def with_rouge_score(hypotheses, references):
        scores = list(map(RougeScorer(ROUGE_TYPES).score, references, hypotheses))
        return [np.mean([score[name].fmeasure for score in scores]) for name in ROUGE_TYPES]

    def with_rouge_rust(hypotheses, references):
        flat = fast_rouge.score_batch_flat(references, hypotheses)
        return [np.mean(getattr(flat, f"{name}_fmeasure")) for name in ROUGE_TYPES]

    peers = [Peer("rouge-score", with_rouge_score, every=20), Peer("rouge-rust", with_rouge_rust)]
    race("ROUGE-1, -2 and -L", pairs, ours, peers)
