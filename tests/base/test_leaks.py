"""Calls in a loop, refused ones too, leave memory and reference counts as they were.

The heaps are read to the byte, so the slower calls need not run a million times to show a leak.
"""

import copy
import ctypes
import gc
import pickle
import sys
from contextlib import suppress
from functools import partial
from itertools import repeat
from pathlib import Path

import pyarrow as pa
import pytest

import fastnlg
from fastnlg.compat import kenlm, sacrebleu
from fastnlg.compat.nltk_translate.bleu_score import sentence_bleu
from fastnlg.compat.pycocoevalcap.cider.cider import Cider
from fastnlg.compat.rouge_score.rouge_scorer import RougeScorer

LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
pytestmark = [
    pytest.mark.skipif(not hasattr(LIBC, "mallinfo2"), reason="asks glibc for its heap"),
    pytest.mark.filterwarnings("ignore::fastnlg.InputWarning"),
]

FIXTURES = Path(__file__).parents[1] / "fixtures"
TEXT, OTHER = "the marée turns at noon", "the tide turns at noon"
WORDS, TEXTS = TEXT.split(), [TEXT, OTHER]
COLUMN, TOKENS = pa.array(TEXTS), fastnlg.Tokens(WORDS)
BLEU, LM = fastnlg.BLEU(), kenlm.Model(FIXTURES / "kenlm/trie-5-array.bin")
STATE, RESULT = kenlm.State(), fastnlg.metric("distinct2").corpus(TEXTS)
LONG_STATE = bytes(8 * 9)  # Too long for the room inside a State.
WATCHED = [TEXT, OTHER, WORDS, *WORDS, TEXTS, COLUMN, TOKENS, BLEU, LM, STATE, kenlm.State, None]


class Heap(ctypes.Structure):
    _fields_ = [("fields", ctypes.c_size_t * 10)]


@pytest.fixture(autouse=True, scope="module")
def _quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


def holdings():
    """Bytes in malloc's heap and in its mappings, Python's blocks, and reference counts."""
    gc.collect()
    sys._clear_type_cache()  # It keeps thousands of the names that C code looks up.
    LIBC.mallinfo2.restype = Heap
    heap = LIBC.mallinfo2().fields
    return [(heap[4] + heap[7]) / 32, sys.getallocatedblocks(), *map(sys.getrefcount, WATCHED)]


def leaks(call, count):
    """Whether three rounds in a row each kept something for every other call. Caches fill up."""

    def grows():
        before = holdings()
        for _ in repeat(None, count):
            call()
        return any(abs(new - old) > count / 2 for new, old in zip(holdings(), before, strict=True))

    return grows() and grows() and grows()


def refused(call, *arguments):
    def attempt():
        with suppress(TypeError, ValueError, ZeroDivisionError):
            call(*arguments)
            pytest.fail("the call was accepted")

    return attempt


CALLS = {
    "sentence": (1_000_000, partial(BLEU.sentence, TEXT, OTHER)),
    "kenlm states": (1_000_000, lambda: LM.BaseScore(STATE, WORDS[1], kenlm.State())),
    "kenlm sentence": (1000, lambda: (LM.score(TEXT), list(LM.full_scores(TEXT)), TEXT in LM)),
    "kenlm copies": (1000, lambda: copy.copy(STATE).__setstate__(LONG_STATE)),
    "tokens": (500, partial(BLEU.sentence, TOKENS, TOKENS)),
    "own tokeniser": (500, partial(fastnlg.BLEU(tokenize=lambda _: WORDS).sentence, TEXT, TEXTS)),
    "normal form": (500, partial(fastnlg.ChrF(normalize="NFD").sentence, TEXT, OTHER)),
    "corpus": (300, partial(fastnlg.score, TEXTS, [TEXTS, OTHER], ["bleu", "ter", "rougeL"])),
    "arrow": (500, partial(BLEU.corpus, COLUMN, COLUMN)),
    "pairwise": (500, partial(BLEU.pairwise, TEXTS)),
    "pickle": (500, lambda: pickle.loads(pickle.dumps(RESULT))),
    "mapped model": (300, partial(fastnlg.NgramModel.load, FIXTURES / "ngram_model_v1.fastnlg")),
    "sacrebleu": (1000, partial(sacrebleu.sentence_bleu, TEXT, TEXTS)),
    "rouge_score": (1000, partial(RougeScorer(["rouge1", "rougeL"], True).score, TEXT, OTHER)),
    "nltk": (1000, partial(sentence_bleu, [WORDS], WORDS)),
    "pycocoevalcap": (
        60,
        partial(Cider().compute_score, {0: TEXTS, 1: ["ebb"]}, {0: [TEXT], 1: ["ebb"]}),
    ),
    "wrong type": (500, refused(BLEU.sentence, TEXT, [OTHER, WORDS])),
    "missing text": (500, refused(BLEU.corpus, [TEXT, None], TEXTS)),
    "arrow null": (500, refused(BLEU.corpus, pa.array([TEXT, None]), COLUMN)),
    "failing tokeniser": (
        500,
        refused(fastnlg.BLEU(tokenize=lambda _: 1 / 0).corpus, TEXTS, TEXTS),
    ),
    "wrong state": (1000, refused(LM.BaseScore, STATE, TEXT, OTHER)),
    "wrong file": (300, refused(fastnlg.NgramModel.load, FIXTURES / "blend-v1.fastnlg")),
}


@pytest.mark.parametrize("name", CALLS)
def test_nothing_is_left_behind(name):
    count, call = CALLS[name]
    assert not leaks(call, count)


@pytest.mark.parametrize(
    "call",
    [lambda: LIBC.malloc(24), lambda: ctypes.pythonapi.Py_IncRef(ctypes.py_object(TEXT))],
    ids=["memory", "reference"],
)
def test_a_leak_would_be_seen(call):
    assert leaks(call, 500)
