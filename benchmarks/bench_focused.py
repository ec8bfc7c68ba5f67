"""The metrics that need no reference, and a user's own metric."""

import math
import time
from collections import Counter

import numpy as np
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from race import Peer

import fastnlg


def count_ngrams(texts, order):
    counts = Counter()
    for words in map(str.split, texts):
        counts.update(zip(*(words[at:] for at in range(order)), strict=False))
    return counts


def test_distinct(race, training_text):
    def ours(texts, threads):
        return fastnlg.Distinct(2).corpus(texts, threads=threads).score

    def with_counter(texts):
        counts = count_ngrams(texts, 2)
        return len(counts) / counts.total()

    race("distinct-2", [training_text], ours, [Peer("collections.Counter", with_counter)], rounds=3)


def test_entropy(race, training_text):
    def ours(texts, threads):
        return fastnlg.Entropy(4).corpus(texts, threads=threads).score

    def with_counter(texts):
        counts = np.array(list(count_ngrams(texts, 4).values()))
        return math.log(counts.sum()) - counts @ np.log(counts) / counts.sum()

    peers = [Peer("collections.Counter", with_counter)]
    race("4-gram entropy", [training_text], ours, peers, rounds=3)


def test_self_bleu(race, training_text):
    """The peer takes quadratic time, so the ratio holds for this size only."""
    metric = fastnlg.SelfBLEU(tokenize="none", smooth_method="floor")

    def ours(texts, threads):
        return metric.corpus(texts, threads=threads).score

    def with_nltk(texts):
        words, smoothing = [text.split() for text in texts], SmoothingFunction().method1
        return 100 * np.mean(
            [
                sentence_bleu(words[:at] + words[at + 1 :], words[at], smoothing_function=smoothing)
                for at in range(len(words))
            ]
        )

    sample = [text for text in training_text[:400] if len(text.split()) >= 4][:200]
    race("self-BLEU of 200 sentences", [sample], ours, [Peer("NLTK, as Texygen", with_nltk)])


def test_self_bleu_scaling(training_text, capsys):
    """Prints the time per token, which stays level if time is linear."""
    texts = list(np.random.default_rng(0).permutation(np.array(training_text, object)))
    for share in (16, 8, 4, 2, 1):
        sample, times = texts[: len(texts) // share], []
        for _ in range(3):
            start = time.perf_counter()
            result = fastnlg.SelfBLEU().corpus(sample)
            times.append(time.perf_counter() - start)
        assert result.segments[0] == fastnlg.BLEU().sentence(sample[0], sample[1:])
        tokens = fastnlg.Length(tokenize="13a").corpus(sample).statistics.counts["tokens"]
        with capsys.disabled():
            line = f"{min(times):.3f} s, {1e9 * min(times) / tokens:.0f} ns a token"
            print(f"\nself-BLEU of {len(sample):,} sentences: {line}", end="")


def edit_similarity(hypothesis, reference):
    row = list(range(len(reference) + 1))
    for token in hypothesis:
        diagonal = row[0]
        left = row[0] = diagonal + 1
        for at in range(len(reference)):
            above = row[at + 1]
            left = row[at + 1] = min(diagonal + (token != reference[at]), above + 1, left + 1)
            diagonal = above
    return 1 - row[-1] / max(1, len(hypothesis), len(reference))


def shared_words(hypothesis, reference):
    found = 0
    for token in hypothesis:
        found += token in reference
    return found / max(1, len(hypothesis))


def race_compiled(race, pairs, function, every):
    """Compiling is not timed. Python gets lists of words, on which it is faster than on arrays."""
    metric = fastnlg.compiled_metric(function, tokenize="none")

    def ours(hypotheses, references, threads):
        return metric.corpus(hypotheses, references, threads=threads).score

    def with_python(hypotheses, references):
        return np.mean(list(map(function, map(str.split, hypotheses), map(str.split, references))))

    peers = [Peer("the same in Python", with_python, every=every)]
    race(f"a Numba metric: {function.__name__}", pairs, ours, peers, rounds=3)


def test_compiled_edit_distance(race, pairs):
    race_compiled(race, pairs, edit_similarity, every=20)


def test_compiled_overlap(race, pairs):
    """The other end: a function whose inner loop is already C in Python."""
    race_compiled(race, pairs, shared_words, every=2)
