import os
import random
import sys

import numpy as np
import programs
import pytest
from memory import memory_cap
from semantic_twin import assert_equals_twin
from strategies import H, R, word_segments
from subword_files import PROSE, save_encoder, unicode_texts, unigram, word_piece

import fastnlg
from fastnlg import InputWarning, SemanticMatch, SemanticTable, WordVectors

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")

WORDS = [f"w{index}" for index in range(50)]  # The texts have ten more.


def word_vectors(dimensions):
    values = np.random.default_rng(0).normal(0.3, 1, (len(WORDS), dimensions))
    values[3] = 0
    return WordVectors.from_array(WORDS, values)


@pytest.fixture(scope="module", params=[word_piece, unigram])
def table(request, tmp_path_factory):
    return SemanticTable.from_model(save_encoder(tmp_path_factory.mktemp("m"), request.param()))


@pytest.mark.parametrize("dimensions", [5, 64, 128])
def test_words_equal_the_twin(dimensions):
    hypotheses, references = word_segments(60, lengths=[1, 2, 3, 4, 5, 15, 16, 17, 33, 65])
    metric = SemanticMatch(word_vectors(dimensions))
    assert_equals_twin(metric, WORDS, ["", *hypotheses], [["w1"], *references])


def test_a_document_of_several_strips_equals_the_twin():
    segments = word_segments(3, seed=5, max_references=1, lengths=[700, 1100])
    assert_equals_twin(SemanticMatch(word_vectors(16)), WORDS, *segments)


def test_subwords_equal_the_twin(table):
    texts = [*PROSE, *(f"{text} a".replace("<unk>", "") for text in unicode_texts(100))]
    references = [texts[at : at + 2] for at in range(30, len(texts))]
    metric = SemanticMatch(table, normalize=None)
    assert_equals_twin(metric, table.tokenizer.pieces, texts[: len(references)], references)


def test_simd_and_threads_change_no_bit(table, tmp_path):
    table.save(tmp_path / "table")
    program = (
        "import sys, zlib, fastnlg, subword_files; texts = subword_files.unicode_texts(2000)\n"
        "metric = fastnlg.SemanticMatch(sys.argv[1])\n"
        "result = metric.corpus(texts, texts[::-1], threads=int(sys.argv[2]))\n"
        "print(result.score, zlib.crc32(result.segments))"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    outputs = {
        programs.run(
            "-c", program, tmp_path / "table", n, env={**environment, "FASTNLG_SIMD": level}
        )
        for level, n in [("scalar", 1), ("avx2", 2), ("", 5)]
    }
    assert len(outputs) == 1


def test_a_text_scores_exactly_one_against_itself(table):
    texts = [*PROSE, "ჯ ჰ"]
    assert set(SemanticMatch(table).corpus(texts, texts).segments) == {1}


def test_unknown_text_matches_only_its_own_spelling(tmp_path):
    metric = SemanticMatch(save_encoder(tmp_path, word_piece()))
    assert metric.sentence("ჯ", "ჰ") == 0
    assert metric.align("ჯ ჭ", "ჰ ჭ").matched == [("ჭ", "ჭ")]
    with pytest.warns(InputWarning, match="use the multilingual table"):
        metric.corpus(["ჯ ჭ"] * 9, ["ჰ ჭ"] * 9)


def test_word_order_and_repeats_count():
    metric, reference = SemanticMatch(word_vectors(64)), "w1 w2 w4 w5 w6 w7"
    swapped = metric.sentence("w5 w6 w7 w1 w2 w4", reference)
    assert 1 > swapped > metric.sentence("w7 w6 w5 w4 w2 w1", reference)
    assert metric.corpus([f"{reference} " * 3], [reference]).parts["precision"].score < 0.6


def test_the_alignment_gives_the_parts(table):
    metric = SemanticMatch(table)
    alignment, parts = metric.align(H[1], R[1]), metric.corpus(H[1:2], R[1:2]).parts
    for name, tokens in [("precision", alignment.hypothesis), ("recall", alignment.reference)]:
        credits, weights = zip(*((token.credit, token.weight) for token in tokens), strict=True)
        assert np.average(np.sqrt(credits), weights=weights) ** 2 == pytest.approx(
            parts[name].score
        )
    assert [token.text for token in alignment.hypothesis] == table.tokenizer.tokenize(H[1])


def test_the_alignment_names_what_is_extra_and_missing():
    metric = SemanticMatch(word_vectors(64))
    alignment = metric.align("w1 w2 w4 \x1b[2J", "w9 w1 w2 w4")
    assert alignment.matched == [("w1", "w1"), ("w2", "w2"), ("w4", "w4")]
    assert (alignment.extra[0], alignment.missing) == ("\x1b", ["w9"])
    assert "\x1b" not in str(alignment)
    assert metric.align("", "w1").missing == metric.align("w1", "").extra == ["w1"]


def test_two_documents_need_little_memory(table):
    metric, words = SemanticMatch(table), " ".join(PROSE).split()
    texts = [" ".join(random.Random(seed).choices(words, k=5000)) for seed in (0, 1)]
    metric.corpus(H, R)
    with memory_cap(50):
        assert 0 < metric.corpus(texts[:1], texts[1:], threads=1).score < 1


@pytest.mark.parametrize(("size", "limit"), [(100_001, "100,000"), (50_000, "2 billion pairs")])
def test_a_text_past_the_limit_is_refused(size, limit):
    with pytest.raises(ValueError, match=f"its limit is {limit}.*; split the text"):
        SemanticMatch(word_vectors(4)).sentence("w1 " * size, "w2 " * size)


def test_bad_settings_name_their_cause(table):
    with pytest.raises(ValueError, match="has its own tokeniser"):
        SemanticMatch(table, tokenize="13a")
    with pytest.raises(TypeError, match="pass a SemanticTable"):
        SemanticMatch(fastnlg.BLEU())
    with pytest.raises(TypeError, match="compares two strings"):
        SemanticMatch(table).align("a", ["a"])
