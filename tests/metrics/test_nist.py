import math
import sys
from collections import Counter
from functools import reduce
from operator import or_

import pytest
from nltk.translate.nist_score import corpus_nist, nist_length_penalty
from strategies import AS_CITED, LENGTHS, word_segments

from fastnlg import NIST, NISTTable

pytestmark = pytest.mark.filterwarnings("ignore:.*empty reference")


def ngrams(words, n):
    return Counter(zip(*(words[i:] for i in range(n)), strict=False))


def split(hypotheses, references):
    return [h.split() for h in hypotheses], [[r.split() for r in group] for group in references]


def plain_mteval(hypotheses, references, counted):
    texts = [text for group in counted for text in group]
    counts = Counter()
    for text in texts:
        for n in range(1, 6):
            counts.update(ngrams(text, n))
    counts[()] = sum(map(len, texts))

    score = 0
    for n in range(1, 6):
        information = total = 0
        for words, group in zip(hypotheses, references, strict=True):
            total += ngrams(words, n).total()
            matches = ngrams(words, n) & reduce(or_, (ngrams(text, n) for text in group))
            for ngram, times in matches.items():
                prefix = () if ngram[:-1] == ("0",) else ngram[:-1]
                information += times * math.log2(counts[prefix] / counts[ngram])
        score += information / max(total, 1)
    length = sum(sum(map(len, group)) / len(group) for group in references)
    return score * (nist_length_penalty(length, sum(map(len, hypotheses))) if length else 1)


@pytest.mark.parametrize("n", [1, 5, 7])
@pytest.mark.parametrize("seed", range(3))
def test_it_equals_nltk(n, seed):
    # From Python 3.12, sum() rounds differently, and NLTK breaks ties between references otherwise.
    most = 3 if sys.version_info < (3, 12) else 1
    hypotheses, references = word_segments(40, seed, most)
    hypotheses = [text[: len(text) * 2 // (2 + seed)] for text in hypotheses]
    words, groups = split(hypotheses, references)
    assert NIST(n=n, **AS_CITED).corpus(hypotheses, references).score == pytest.approx(
        corpus_nist(groups, words, n), abs=1e-10
    )


def test_one_segment_equals_nltk():
    for hypothesis, group in zip(*word_segments(60, 3, 1, LENGTHS[4:]), strict=True):
        words, groups = split([hypothesis], [group])
        assert NIST().corpus([hypothesis], [group]).score == pytest.approx(
            corpus_nist(groups, words), abs=1e-10
        )


def test_mteval_equals_its_plain_twin():
    hypotheses, references = word_segments(25, lengths=LENGTHS[:-4])
    hypotheses = [text.replace("w0", "0") for text in hypotheses]
    references = [[text.replace("w0", "0") for text in group] for group in references]
    words, groups = split(hypotheses, references)
    result = NIST(variant="mteval", **AS_CITED).corpus(hypotheses, references)
    assert result.score == pytest.approx(plain_mteval(words, groups, groups), abs=1e-10)
    assert result.segments.tolist() == pytest.approx(
        [plain_mteval([h], [r], groups) for h, r in zip(words, groups, strict=True)], abs=1e-10
    )


def test_an_order_that_the_text_is_too_short_for_adds_nothing():
    assert NIST().corpus(["low tide"], ["low tide"]).score == pytest.approx(1)


def test_what_the_table_lacks_counts_as_seen_once():
    nist = NIST(table=NISTTable.fit(["a b a c"]))
    assert nist.sentence("z", "z") == pytest.approx(2)
    assert nist.sentence("a z", "a z") == pytest.approx((1 + 2) / 2 + 1)
    assert nist.sentence("z a", "z a") == pytest.approx((2 + 1) / 2 + 0)
