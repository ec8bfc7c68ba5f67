"""fastnlg.compat.kenlm beside the real module."""

import copy
import inspect
import operator
import pickle
import random
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import kenlm as real
import pytest
from kenlm_fixtures import BINARIES, FOLDER, arpa_of, sentences
from lm_twins import kneser_ney, to_arpa, token_log10_probs
from strategies import awkward_texts

from fastnlg import InputWarning
from fastnlg.compat import kenlm as ours, strictness

ARPA = ["probing-2", "probing-3-bare", "trie-4-pruned", "trie-5-quantized-array"]
FILES = [*(f"{name}.bin" for name in BINARIES), *(f"{name}.arpa" for name in ARPA)]
PATH = str(FOLDER / "probing-5.bin")

KNOWN = [*sentences(70), *sentences(30, seed=1)]
ODD = [text.replace("\0", "").replace("\ud800", "") for text in awkward_texts(len(KNOWN))]
TEXTS = [*KNOWN, *map(" ".join, zip(KNOWN, ODD, reversed(KNOWN), strict=True)), " ".join(KNOWN * 2)]


@pytest.fixture(scope="module", params=FILES)
def models(request, tmp_path_factory):
    path = FOLDER / request.param
    if path.suffix == ".arpa":
        path = tmp_path_factory.mktemp("kenlm") / path.name
        path.write_text(arpa_of(path.stem), encoding="utf-8")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*there is no <unk>")
        return ours.Model(str(path)), real.Model(str(path))


@pytest.fixture
def model():
    return ours.Model(PATH)


def walk(module, model, words, bos=True):
    """The states before and after each word, and what the two calls on a word give."""
    states, scores = [module.State()], []
    (model.BeginSentenceWrite if bos else model.NullContextWrite)(states[0])
    for word in words:
        after, again = module.State(), module.State()
        full = model.BaseFullScore(states[-1], word, again)
        scores.append((model.BaseScore(states[-1], word, after), word in model))
        scores.append((full.log_prob, full.ngram_length, full.oov))
        assert after == again
        states.append(after)
    return states, scores


def test_sentences_score_the_same(models):
    model, peer = models
    assert (model.order, model.path, repr(model)) == (peer.order, peer.path, repr(peer))
    for text in [
        *TEXTS,
        *map(str.encode, TEXTS[::5]),
        b"the \xe9\xf4\x9f of\xe0\x80\xa0a tide\xf0",
    ]:
        assert model.score(text) == peer.score(text)
        assert model.perplexity(text) == peer.perplexity(text)
        for bos, eos in product([True, 0], repeat=2):
            assert model.score(text, bos, eos=eos) == peer.score(text, bos, eos)
            assert list(model.full_scores(text, bos, eos)) == list(peer.full_scores(text, bos, eos))


@pytest.mark.parametrize("bos", [True, False])
def test_words_score_and_states_merge_the_same(models, bos):
    states, peer_states = [], []
    for text in TEXTS[:40] + TEXTS[100:120]:
        words = [*text.split(" "), "</s>", "<unk>", "<s>", "a"]
        found, expected = walk(ours, models[0], words, bos), walk(real, models[1], words, bos)
        assert found[1] == expected[1]
        states += found[0]
        peer_states += expected[0]
    assert (
        len(set(states)) == len(set(peer_states)) == len(set(zip(states, peer_states, strict=True)))
    )


def test_states_are_ordered_the_same(model):
    words = " ".join(KNOWN[:8]).split(" ")
    pairs = zip(walk(ours, model, words)[0], walk(real, real.Model(PATH), words)[0], strict=True)
    for (a, peer_a), (b, peer_b) in product(pairs, repeat=2):
        for name in ["lt", "le", "eq", "ne", "gt", "ge"]:
            assert getattr(operator, name)(a, b) == getattr(operator, name)(peer_a, peer_b)


def test_the_module_has_every_public_name():
    assert ours.__all__ == [name for name in dir(real) if inspect.isclass(getattr(real, name))]
    for name in ours.__all__:
        public = {key for key in dir(getattr(real, name)) if not key.startswith("_")}
        assert public - {"path"} <= set(dir(getattr(ours, name)))
    for make in [lambda m: m.Config(), lambda m: m.LoadMethod, lambda m: m.ARPALoadComplain]:
        for key in dir(make(real)):
            assert key.startswith("_") or getattr(make(ours), key) == getattr(make(real), key)
    assert repr(ours.FullScoreReturn(-0.5, 2, False)) == repr(real.FullScoreReturn(-0.5, 2, False))
    config = ours.Config()
    config.load_method = 2
    assert ours.LanguageModel(path=PATH.encode(), config=config).order == 5


def test_states_and_models_copy_and_pickle(model):
    state = walk(ours, model, max(KNOWN[:8], key=len).split(" ")[:6])[0][-1]
    expected = model.BaseScore(state, "a", ours.State())
    for duplicate in [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]:
        twin = duplicate(state)
        assert twin == state != ours.State()
        assert hash(twin) == hash(state)
        assert duplicate(model).BaseScore(twin, "a", ours.State()) == expected
        model.NullContextWrite(twin)
        assert twin == ours.State() != state
    assert state not in [None, 0]
    with pytest.raises(ValueError, match="damaged"):
        state.__setstate__(bytes(8 * 64))


@pytest.mark.parametrize("order", [1, 7, 20])
def test_any_order_with_one_state_as_input_and_output(order, tmp_path):
    twin = kneser_ney([text.replace("\xa0", "") for text in KNOWN[:30]], order)
    (tmp_path / "lm.arpa").write_text(to_arpa(twin), encoding="utf-8")
    model, state = ours.Model(tmp_path / "lm.arpa"), ours.State()
    for text in KNOWN[:40]:
        text = text.replace("\xa0", "")
        model.BeginSentenceWrite(state)
        found = [model.BaseScore(state, word, state) for word in [*text.split(), "</s>"]]
        assert found == pytest.approx(token_log10_probs(twin, text), abs=1e-5)


def test_a_state_of_another_model_is_safe(models):
    state, generator = ours.State(), random.Random(0)
    for size in range(64):
        state.__setstate__(b"".join(generator.randbytes(4) + bytes(4) for _ in range(size)))
        assert models[0].BaseScore(state, "a", state) == models[0].score("a", False, False)


@pytest.mark.parametrize("text", ["<s> tide turns </s>", "<s> tide", "tide </s>"])
def test_markers_around_a_sentence_count_once(model, text):
    peer = real.Model(PATH)
    bare = text.removeprefix("<s> ").removesuffix(" </s>")
    assert model.score(text) == model.score(text.encode()) == peer.score(bare)
    assert model.perplexity(text) == peer.perplexity(bare)
    assert model.score(text, bos=False, eos=False) == peer.score(text, bos=False, eos=False)
    tokens = list(model.full_scores(text))
    assert len(tokens) == len(list(peer.full_scores(text)))
    assert [token for token in tokens if token[0]] == list(peer.full_scores(bare))


@pytest.mark.parametrize(("text", "strict"), [("<s> tide </s>", False), ("a </s> <s> tide", True)])
def test_markers_that_count_twice_warn_once(text, strict, monkeypatch):
    monkeypatch.setattr(strictness, "_strict", strict)
    model, peer = ours.Model(PATH), real.Model(PATH)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert model.score(text) == peer.score(text)
        assert model.perplexity(text) == peer.perplexity(text)
        assert list(model.full_scores(text)) == list(peer.full_scores(text))
    assert [(w.category, w.filename) for w in caught] == [(InputWarning, __file__)]


def test_nul_and_lone_surrogates_are_parts_of_words(model):
    for word in ["a\0", "a\ud800"]:
        assert word not in model
        assert model.score(f"the {word} tide") == model.score("the ebb tide")
        assert model.perplexity(f"the {word} tide") == model.perplexity("the ebb tide")


def test_threads_share_a_model(model):
    texts = [TEXTS[-1], TEXTS[3]] * 50
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.score, texts)) == list(map(model.score, texts))


def test_misuse_raises(model):
    state = ours.State()
    for call in [
        lambda: model.score(["a"]),
        lambda: model.score(),
        lambda: model.score("a", True, True, True),
        lambda: model.score("a", sentence="a"),
        lambda: model.score("a", begin=True),
        lambda: model.BaseScore(None, "a", state),
        lambda: model.BaseScore(state, 1, state),
        lambda: model.BaseScore(state, "a", real.State()),
        lambda: model.BeginSentenceWrite(None),
        lambda: 1 in model,
        lambda: ours.Model(PATH, 2),
    ]:
        with pytest.raises(TypeError):
            call()
    with pytest.raises(ValueError, match="no model is loaded"):
        ours.Model.__new__(ours.Model).score("a")
    for path in [FOLDER / "missing.bin", FOLDER, __file__]:
        with pytest.raises(OSError, match="Cannot read model"):
            ours.Model(path)
