"""Rewards for one step of training: 1,024 completions of 200 tokens, eight to a reference."""

import numpy as np
import pytest
from race import Peer
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenize import tokenize
from sacrebleu import BLEU

import fastnlg

COMPLETIONS, TOKENS, SAMPLES = 1024, 200, 8
END = 0


@pytest.fixture(scope="module")
def texts(pairs, scale):
    """Runs of ASCII sentences, on which native ROUGE is rouge-score's, cut to TOKENS tokens."""
    usable = [pair for pair in zip(*pairs, strict=True) if "".join(pair).isascii()]
    count = SAMPLES * max(1, round(scale * COMPLETIONS / SAMPLES))

    def run(side, first):
        words, size = [], 0
        while True:
            for word in usable[first % len(usable)][side].split():
                if size >= TOKENS:
                    return " ".join(words)
                words.append(word)
                size += len(tokenize(word, None))
            first += 1

    starts = [20 * (row // SAMPLES) for row in range(count)]
    completions = [run(0, start + row % SAMPLES) for row, start in enumerate(starts)]
    return completions, [run(1, start) for start in starts]


@pytest.fixture(scope="module")
def ids(texts):
    """The same as padded arrays, with ids as large as those of a language model's vocabulary."""
    numbers = {}
    arrays = np.full((2, len(texts[0]), TOKENS + 1), END)
    for array, column in zip(arrays, texts, strict=True):
        for row, text in zip(array, column, strict=True):
            words = tokenize(text, None)[:TOKENS]
            row[:TOKENS] = [numbers.setdefault(word, 1 + 7 * len(numbers)) for word in words]
    return list(arrays)


def rouge_loop(completions, references):
    scorer = RougeScorer(["rougeL"])
    return [score["rougeL"].fmeasure for score in map(scorer.score, references, completions)]


def decoded(array, length=TOKENS):
    return [" ".join(map(str, row[:length])) for row in array.tolist()]


def batches(*arrays):
    return [fastnlg.TokenBatch(array, eos_token_id=END) for array in arrays]


def test_text(race, texts):
    def ours(completions, references, threads):
        return fastnlg.reward(threads=threads)(completions=completions, reference=references)

    race("ROUGE-L rewards of text", texts, ours, [Peer("rouge-score", rouge_loop, every=8)])


def test_ids(race, ids):
    def ours(samples, references, threads):
        return fastnlg.reward(threads=threads).per_sample(*batches(samples, references))

    peer = Peer("rouge-score", lambda *arrays: rouge_loop(*map(decoded, arrays)), every=8)
    race("ROUGE-L rewards of ids", ids, ours, [peer])


def bleu_loop(completions, references):
    bleu = BLEU(tokenize="none", effective_order=True)
    pairs = zip(completions, references, strict=True)
    return [bleu.sentence_score(one, [other]).score / 100 for one, other in pairs]


@pytest.mark.parametrize(
    ("metric", "peer", "loop"),
    [("rougeL", "rouge-score", rouge_loop), ("bleu", "sacrebleu", bleu_loop)],
)
def test_per_token(race, ids, metric, peer, loop):
    def ours(samples, references, threads):
        return fastnlg.reward(metric, threads=threads).per_token(*batches(samples, references))

    def every_prefix(samples, references):
        scores = [loop(decoded(samples, end), decoded(references)) for end in range(1, TOKENS + 1)]
        return np.diff([*scores, scores[-1]], axis=0, prepend=0).T

    race(f"{metric} gains of each token", ids, ours, [Peer(peer, every_prefix, every=1024)])
