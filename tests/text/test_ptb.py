"""COCO's caption tokeniser."""

import random
import shutil

import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from strategies import awkward_texts

import fastnlg

PTB = fastnlg.Tokenizer("ptb")

# What the Java tokeniser gives. A test below holds it to that.
CASES = {
    "A dog's ball isn't red, is it?": "a dog 's ball is n't red is it",
    "We're gonna go; you CANNOT.": "we 're gon na go you can not",
    'A "well-known" man (in black/white)...': "a well-known man -lrb- in black/white -rrb-",
    "Mr. Li met Dr. Wu at 5:30 p.m. in Jan. etc.": "mr. li met dr. wu at 5:30 p.m. in jan. etc.",
    "No. 5 says no. Miss. miss.": "no. 5 says no miss. miss",
    "Plan B. The plan B. works": "plan b the plan b. works",
    "£3, €4.50 or US$1,000 — ½ off!!": "# 3 $ 4.50 or us$ 1,000 1/2 off !!",
    "It’s “O’Neil” at six o'clock, ma'am": "it 's o’neil at six o'clock ma'am",
    "rock'n'roll in the '90s, y'all": "rock 'n' roll in the '90s y' all",
    "AT&T &amp; C++ <b>[x]</b>": "at&t & c++ <b> -lsb- x -rsb- </b>",
    "See http://example.org/a. Or me@example.org": "see http://example.org/a or me@example.org",
    "@tide #ferry :-) ^_^ 😀": "@tide #ferry :--rrb- ^_^",
    "A 1 1/2 inch nail": "a 1\xa01/2 inch nail",
    "ΟΔΟΣ Café 渡轮，好": "οδος café 渡轮 ， 好",
    "...": "",
}

PIECES = [
    *["a", "A", "the", "The", "dog", "I", "can", "not", "wanna", "no", "Mr", "etc", "U.S"],
    *["n't", "'s", "'ll", "...", "--", "1", "20", "3.5", "555"],
    *["<b>", "www", ".com"],
    *"od''\"..,;:!?-()/&$%#@*_’“”é",
    *" " * 40,
]


def java(texts):
    if not shutil.which("java"):
        pytest.skip("needs Java")
    captions = {i: [{"caption": text}, {"caption": "A dog"}] for i, text in enumerate(texts)}
    return [pair[0] for pair in PTBTokenizer().tokenize(captions).values()]


@pytest.mark.parametrize(("text", "tokens"), CASES.items())
def test_worked_examples(text, tokens):
    assert " ".join(PTB(text)) == tokens


def test_it_equals_java_on_random_mixtures():
    generator = random.Random(0)
    texts = [*CASES, *("".join(generator.choices(PIECES, k=10)) for _ in range(5000))]
    assert list(zip(texts, map(" ".join, PTB.batch(texts)), strict=True)) == list(
        zip(texts, java(texts), strict=True)
    )


def test_scores_of_raw_captions_equal_those_of_cocos_pipeline():
    texts = [text for text, tokens in CASES.items() if tokens]
    hypotheses = [f"{text} Yes." for text in texts]
    references = dict(enumerate([CASES[text]] for text in texts))
    tokenized = dict(enumerate([" ".join(tokens)] for tokens in PTB.batch(hypotheses)))
    expected = {
        "coco_bleu4": Bleu().compute_score(references, tokenized, verbose=0)[0][3],
        "coco_rougeL": Rouge().compute_score(references, tokenized)[0],
        "cider": Cider().compute_score(references, tokenized)[0],
    }
    for name, value in expected.items():
        found = fastnlg.metric(name, tokenize="ptb").corpus(hypotheses, texts)
        assert found.score == pytest.approx(value, abs=1e-11)


def test_line_ends_inside_a_caption_are_spaces():
    assert PTB.batch(["a\rb\nc\u2028d", "e"]) == [["a", "b", "c", "d"], ["e"]]


def test_any_text_gives_clean_tokens():
    for tokens in PTB.batch(awkward_texts(3000)):
        assert all(token and " " not in token and token == token.lower() for token in tokens)


@pytest.mark.parametrize("piece", ["a,", "1.a", "<a ", "<!a", "~", "é.", "a@(", "a.-", "'", "1,a-"])
def test_long_runs_without_a_space_finish(piece):
    assert len(PTB(piece * 20_000 + " end")) >= 1
