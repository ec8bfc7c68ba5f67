"""Unicode normalisation in the kernels, against Python's, and what it does for every metric."""

import random
import sys
import unicodedata

import pytest
from ready_metrics import NAMES, default
from strategies import awkward_texts

import fastnlg
from fastnlg import Tokenizer, Tokens

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]
KNOWN = [c for c in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(c) not in "Cn Co"]
# Marks, what they compose with, Hangul letters, and vowel signs that join the one before them.
ACTIVE = [c for c in KNOWN if unicodedata.combining(c) or unicodedata.decomposition(c)]
JOINERS = (
    "aeoAkсиかカ가각\u1100\u1161\u11a8\u09c7\u09be\u09d7\u0b92\u0bd7\u0928\u093c\u0dd9\u0dcf\u0dca"
)
MARKS = "\u0301\u0302\u0308\u0323\u031b\u0345\u0306\u3099\u05bc\u0f71\u0f72êơ"


def normalised(form, texts):
    return list(map("".join, Tokenizer("char+space", normalize=form).batch(texts)))


@pytest.mark.parametrize("form", FORMS)
def test_every_character_alone_and_decomposed(form):
    texts = [f"x{c}" for c in KNOWN] + [unicodedata.normalize("NFD", c) for c in ACTIVE]
    assert normalised(form, texts) == [unicodedata.normalize(form, text) for text in texts]


@pytest.mark.parametrize("form", FORMS)
def test_runs_of_marks(form):
    generator, texts = random.Random(0), awkward_texts(500)
    for _ in range(20_000):
        pool = generator.sample(JOINERS + MARKS, 4) + generator.sample(ACTIVE, 1)
        texts.append(" " * generator.choice([0, 61, 510]) + "".join(generator.choices(pool, k=4)))
    assert normalised(form, texts) == [unicodedata.normalize(form, text) for text in texts]


def test_a_million_marks_on_one_letter_are_sorted():
    [found] = normalised("NFC", ["q" + "\u0301\u0323" * 500_000])
    assert found == "q" + "\u0323" * 500_000 + "\u0301" * 500_000


def test_tokens_are_normalised_apart():
    assert Tokenizer()(Tokens(["e\u0301", "e", "\u0301"])) == ["é", "e", "\u0301"]


def test_a_function_sees_normalised_text():
    assert Tokenizer(lambda text: [ascii(text)])("\ufeffe\u0301") == [ascii("é")]


def test_none_leaves_the_text_as_it_is():
    assert Tokenizer(normalize=None)("\ufeffe\u0301") == ["\ufeffe\u0301"]


@pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")
@pytest.mark.parametrize("name", [name for name in NAMES if name != "blend"])
def test_no_metric_tells_the_forms_apart_or_sees_a_byte_order_mark(name):
    texts = ["w1 příliš žluťoučký kůň úpěl w2", "w3 বা\u09dcি যা\u09df 한국어 w4", "w5 йод phở w6 w7"]
    others = ["\ufeff" + unicodedata.normalize("NFD", text) for text in texts]
    metric = default(name).fitted(texts, sources=texts)
    expected = metric.corpus(texts, texts, sources=texts).score
    assert metric.corpus(others, texts, sources=texts).score == expected
    assert metric.corpus(texts, others, sources=others).score == expected


@pytest.mark.parametrize(
    "written", ["Bä\xadcke\xadrei", "Bäcke\u2060rei", "Bäcke\u200drei", "Bäcke\ufeffrei"]
)
def test_rouge_ignores_invisible_characters(written):
    assert fastnlg.ROUGE(1).sentence(f"Die {written} öffnet", "Die Bäckerei öffnet") == 1
    assert fastnlg.ROUGE(1, tokenize="unicode-v1").sentence(written, "Bäckerei") == 0


def test_rouge_reads_a_dotted_capital_i_as_i():
    assert Tokenizer("unicode")("İzmir I\u0307STANBUL ż x\u0307") == ["izmir", "istanbul", "ż", "ẋ"]
