"""The metrics that need no reference, against plain Python, BLEU and NLTK."""

import json
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from strategies import H, R, awkward_texts, word_segments

import fastnlg
from fastnlg import (
    BLEU,
    Compression,
    Distinct,
    Entropy,
    Fluency,
    InputWarning,
    LatentSpace,
    Length,
    NgramModel,
    RareWords,
    Relevance,
    Repetition,
    SelfBLEU,
    Style,
    Tokens,
)
from fastnlg.cli.main import main

lenient = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")

AT_SPACES = {"tokenize": "none", "normalize": None}
TEXTS = word_segments(300)[0] + awkward_texts(100)
POOLED = [Distinct(1), Distinct(3), Entropy(2), SelfBLEU()]


def ngrams(texts, order):
    words = [text.split() for text in texts]
    return Counter(tuple(w[at : at + order]) for w in words for at in range(len(w) - order + 1))


def distinct(counts):
    return len(counts) / max(1, counts.total())


def entropy(counts):
    total = counts.total()
    return -sum(count / total * math.log(count / total) for count in counts.values())


@lenient
@pytest.mark.parametrize("order", [1, 2, 4, 64])
@pytest.mark.parametrize(("kind", "twin"), [(Distinct, distinct), (Entropy, entropy)])
def test_variety_equals_counting(kind, twin, order):
    result = kind(order, **AT_SPACES).corpus(TEXTS)
    assert result.score == pytest.approx(twin(ngrams(TEXTS, order)), abs=1e-10)
    assert result.segments == pytest.approx([twin(ngrams([t], order)) for t in TEXTS], abs=1e-10)
    assert kind(order).sentence(TEXTS[3]) == pytest.approx(result.segments[3], abs=1e-10)


@lenient
@pytest.mark.parametrize(
    "options", [{}, {"max_ngram_order": 7, "smooth_method": "add-k"}, {"tokenize": "char"}]
)
def test_self_bleu_is_bleu_against_all_the_others(options):
    corpora = [word_segments(2 + seed % 9, seed)[0] for seed in range(60)]
    for texts in [*corpora, awkward_texts(60), word_segments(40, lengths=range(30))[0]]:
        others = [texts[:index] + texts[index + 1 :] for index in range(len(texts))]
        settings = {"tokenize": "13a", **options}
        expected = BLEU(**settings, raw_references=True).corpus(texts, others).segments
        result = SelfBLEU(**settings).corpus(texts)
        assert result.segments.tolist() == expected.tolist()
        assert result.score == math.fsum(expected) / len(texts)


def test_self_bleu_has_texygens_form():
    texts = word_segments(30, lengths=[3, 5, 9, 20])[0]
    words = [text.split() for text in texts]
    smoothing = SmoothingFunction().method1
    expected = [
        100 * sentence_bleu(words[:at] + words[at + 1 :], words[at], [1 / 3] * 3, smoothing)
        for at in range(len(words))
    ]
    metric = SelfBLEU(max_ngram_order=3, smooth_method="floor")
    assert metric.corpus(texts).segments == pytest.approx(expected, abs=1e-9)


def test_self_bleu_needs_company():
    with pytest.raises(ValueError, match="needs two hypotheses"):
        SelfBLEU().corpus(["low tide"])
    with pytest.raises(ValueError, match="with each other"):
        SelfBLEU().sentence("low tide")


@pytest.mark.parametrize("metric", POOLED, ids=lambda metric: metric.name)
def test_a_pool_too_big_for_one_thread_gives_the_same_bits(metric):
    words = np.random.default_rng(0).zipf(1.3, (12_000, 12))
    texts = [" ".join(map(str, row)) for row in words]
    one, many = metric.corpus(texts, threads=1), metric.corpus(texts, threads=4)
    halves = metric.statistics(texts[7000:]) + metric.statistics(texts[:7000])
    assert one.score == many.score == halves.score
    assert one.segments.tolist() == many.segments.tolist()


@lenient
@pytest.mark.parametrize("metric", POOLED, ids=lambda metric: metric.name)
def test_many_small_batches_add_up_through_pickles(metric):
    total = metric.statistics(TEXTS[:1])
    for first in range(1, len(TEXTS), 7):
        assert math.isfinite(total.score)
        total = metric.statistics(TEXTS[first : first + 7]) + pickle.loads(pickle.dumps(total))
    assert total == metric.statistics(TEXTS)
    assert total != metric.statistics([*TEXTS[1:], H[0]])


def test_merged_counts_grow_only_with_the_distinct_ngrams():
    batch = Distinct(2).statistics(H * 100)
    assert len(pickle.dumps(sum([batch] * 1000))) < 3 * len(pickle.dumps(batch))


@pytest.mark.parametrize("other", [Distinct(2), Entropy(1), Length()])
def test_unlike_statistics_do_not_add(other):
    with pytest.raises(ValueError, match="cannot add"):
        Distinct(1).statistics(H) + other.statistics(H)


def test_pooled_metrics_take_tokens_and_give_notices():
    assert Distinct(1).corpus(Tokens([[7, 8], [8, 9]])).score == 0.75
    with pytest.warns(InputWarning, match="distinct1, self_bleu: 2 of 2 .* without spaces"):
        fastnlg.score(
            ["渡轮中午从北码头出发"] * 2, metrics=[Distinct(**AT_SPACES), SelfBLEU(**AT_SPACES)]
        )


@lenient
def test_length_repetition_and_compression_equal_counting():
    sources = TEXTS[::-1]
    lengths = np.array([len(text.split()) for text in TEXTS])
    assert Length(**AT_SPACES).corpus(TEXTS).segments.tolist() == lengths.tolist()
    assert Length(**AT_SPACES).corpus(TEXTS).score == lengths.mean()

    counts = [ngrams([text], 3) for text in TEXTS]
    expected = [1 - distinct(each) if each else 0 for each in counts]
    assert Repetition(order=3, **AT_SPACES).corpus(TEXTS).segments == pytest.approx(
        expected, abs=1e-10
    )

    result = Compression(**AT_SPACES).corpus(TEXTS[:50], sources=sources[:50])
    ours, theirs = lengths[:50], lengths[::-1][:50]
    assert result.score == ours.sum() / theirs.sum()
    assert result.segments.tolist() == (ours / theirs.clip(1)).tolist()
    assert result.parts["ratio"].segments.tolist() == (theirs / ours.clip(1)).tolist()


@pytest.mark.parametrize("metric", [Compression(), Relevance()])
def test_an_empty_source_is_worth_a_warning(metric):
    with pytest.warns(InputWarning, match="1 of 2 segments have a source without words"):
        metric.corpus(["low tide", "high tide"], sources=["tide", " "])


@lenient
def test_rare_words_are_those_outside_the_most_frequent():
    counts = Counter(" ".join(TEXTS).split())
    common = sorted(counts, key=lambda word: (-counts[word], word))[:30]
    result = RareWords(top=30, tokenize="none").corpus(TEXTS, TEXTS)
    assert result.score == sum(counts[word] for word in counts.keys() - common) / counts.total()
    given = RareWords(common=set(common), tokenize="none")
    assert given.corpus(TEXTS).score == result.score
    assert given.signature == RareWords(top=30, tokenize="none").fitted(TEXTS).signature
    assert given.signature != RareWords(common=common[1:], tokenize="none").signature


def test_common_words_come_from_a_file_as_people_save_it(tmp_path):
    (path := tmp_path / "common.txt").write_bytes(b"\xef\xbb\xbfThe\r\n\r\nis \r\nlow")
    assert RareWords(common=path).sentence("the estuary is low") == 0.25
    with pytest.raises(ValueError, match="no words"):
        RareWords(common=[])


@lenient
def test_relevance_is_the_cosine_of_word_counts():
    def twin(first, second):
        norms = math.hypot(*first.values()) * math.hypot(*second.values())
        return sum(first[word] * second[word] for word in first) / norms if norms else 0

    sources = TEXTS[1:] + TEXTS[:1]
    expected = [twin(ngrams([h], 1), ngrams([s], 1)) for h, s in zip(TEXTS, sources, strict=True)]
    found = Relevance(tokenize="none").corpus(TEXTS, sources=sources).segments
    assert found == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("across", [False, True])
def test_relevance_in_a_space_is_its_similarity(across, tmp_path):
    sources = [text[::-1] for text in R] if across else R
    space = LatentSpace.fit_parallel(sources, H, 2) if across else LatentSpace.fit(H + R, 3)
    space.save(tmp_path / "space")
    found = Relevance(space=tmp_path / "space").corpus(H, sources=sources[::-1]).segments
    assert found.tolist() == space.similarity(H, sources[::-1]).tolist()


@pytest.mark.parametrize("kind", [Fluency, Style])
def test_fluency_is_the_probability_per_token(kind):
    lm = NgramModel.train(R, order=3, discount_fallback=True)
    result = kind(lm=lm).corpus(H)
    tokens = np.array([len(text.split()) + 1 for text in H])
    assert result.segments == pytest.approx(10 ** (lm.log10_probs(H) / tokens))
    assert result.score == pytest.approx(1 / lm.perplexity(H))
    assert kind(lm="references").corpus(H, R).score == result.score


def test_the_command_line_needs_no_references(tmp_path, capsys):
    (path := tmp_path / "system.txt").write_text("\n".join(H + R))
    names = ["distinct2", "entropy", "self_bleu", "length", "repetition"]
    segments = ["--segments", str(tmp_path / "segments.csv")]
    assert main(["score", str(path), "-m", ",".join(names), "--format", "json", *segments]) == 0
    found = [record["score"] for record in json.loads(capsys.readouterr().out)]
    assert found == [score.score for score in fastnlg.score(H + R, metrics=names).values()]


def test_rare_words_refuses_references_without_words():
    with pytest.raises(ValueError, match="no words in the references"):
        fastnlg.RareWords().corpus(["low tide"], ["..."])


@pytest.mark.parametrize("name", ["fluency", "style"])
def test_a_higher_probability_is_better(name):
    assert fastnlg.metric(name).higher_is_better
