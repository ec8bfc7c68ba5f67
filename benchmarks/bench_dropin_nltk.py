"""NLTK's and pycocoevalcap's interfaces, beside the originals."""

from functools import partial

import pytest
from meteor_peers import nltk_wordnet
from nltk import translate as nltk
from pycocoevalcap import eval as coco
from race import Peer

from fastnlg.compat import nltk_translate
from fastnlg.compat.pycocoevalcap import eval as our_coco

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def tokens(pairs):
    hypotheses, references = (column[::10] for column in pairs)
    return [[text.split()] for text in references], [text.split() for text in hypotheses]


def in_a_loop(function, references, hypotheses, threads=None):
    return list(map(function, references, hypotheses))


@pytest.mark.parametrize("method", [None, "method1"])
def test_sentence_bleu(race, tokens, method):
    def loop(package):
        smooth = method and getattr(package.bleu_score.SmoothingFunction(), method)
        return partial(in_a_loop, partial(package.bleu, smoothing_function=smooth))

    work = f"drop-in NLTK `sentence_bleu`, {method or 'unsmoothed'}"
    race(work, tokens, loop(nltk_translate), [Peer("NLTK", loop(nltk), every=5)], rounds=3)


def test_sentence_gleu(race, tokens):
    peer = Peer("NLTK", partial(in_a_loop, nltk.gleu), every=5)
    race("drop-in `sentence_gleu`", tokens, partial(in_a_loop, nltk_translate.gleu), [peer], 3)


def test_meteor_score(race, tokens, tmp_path):
    ours = partial(in_a_loop, nltk_translate.meteor)
    with nltk_wordnet(tmp_path) as wordnet:
        peer = Peer("NLTK", partial(in_a_loop, partial(nltk.meteor, wordnet=wordnet)), every=20)
        race("drop-in `meteor_score`", tokens, ours, [peer], rounds=3)


@pytest.mark.parametrize("name", ["bleu", "nist"])
def test_corpus(race, tokens, name, monkeypatch):
    def score(package, references, hypotheses, threads=None):
        monkeypatch.setenv("FASTNLG_THREADS", str(threads or 1))
        return getattr(getattr(package, f"{name}_score"), f"corpus_{name}")(references, hypotheses)

    peer = Peer("NLTK", partial(score, nltk), every=10)
    race(f"drop-in NLTK `corpus_{name}`", tokens, partial(score, nltk_translate), [peer], rounds=3)


def test_cocos_scorers(race, pairs, monkeypatch):
    def score(module, hypotheses, references, threads=None):
        monkeypatch.setenv("FASTNLG_THREADS", str(threads or 1))
        gts, res = ({i: [text] for i, text in enumerate(c)} for c in (references, hypotheses))
        bleu = module.Bleu().compute_score(gts, res, verbose=0)[0]
        return bleu + [s().compute_score(gts, res)[0] for s in (module.Rouge, module.Cider)]

    sample = [column[::10] for column in pairs]
    peer = Peer("pycocoevalcap", partial(score, coco), every=10)
    race("drop-in `Bleu`, `Rouge` and `Cider`", sample, partial(score, our_coco), [peer], rounds=3)
