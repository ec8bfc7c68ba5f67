"""Other tools' files: ARPA, KenLM's binaries, word vectors, WordNet and Meteor's lists."""

import struct
import sys
from functools import cache

import kenlm_fixtures

import fastnlg
from fastnlg import _native
from fastnlg.compat import kenlm
from fastnlg.compat.kenlm import Model
from fastnlg.models.lexicon.wordnet import FILES
from fuzz.target import FIXTURES, as_file, assert_finite, in_pieces, outcome, target

SPACE = _native.Tokenizer("space", False, False, None, None, True)
PARTS = b"\f"  # Between the files of a model that has several.


@cache
def _kenlm_sentences():
    """Those that the fixtures were built from, so that look-ups go deep."""
    return [*kenlm_fixtures.sentences(7), "", "<s> <unk> </s> unheard"]


def score_with(table, sentences):
    """In a batch, and then word by word."""
    scores = table.score(SPACE, _native.Texts(sentences, ""), True, 1)
    assert_finite(*memoryview(scores.log10_probs()).cast("d"))
    queries = Model.__new__(Model)
    queries._attach(table)
    assert_finite(queries.score(" ".join(sentences), False, True))
    return queries


def _read_arpa(pieces):
    reader = _native.ArpaReader(sum(map(len, pieces)), 1)
    for piece in pieces:
        reader.feed(piece)
    return reader.finish()[0]


def _arpa_text(table):
    pieces = []
    table.write_arpa(pieces.append, 1)
    return b"".join(pieces)


def _arpa_seeds():
    text = ["low tide", "high tide at noon", "a b a b a"]
    models = [fastnlg.NgramModel.train(text, n, discount_fallback=True) for n in (1, 2, 5)]
    files = [_arpa_text(model.native) for model in models]
    return [*files, b"\xef\xbb\xbf" + files[1].replace(b"\n", b"\r\n").replace(b"\t", b" ")]


@target(_arpa_seeds)
def arpa(data):
    """The model is the same however the file is cut up, and when it is written and read again."""
    cut = outcome(_read_arpa, in_pieces(data, 37))
    assert (cut is None) == (outcome(_read_arpa, [data]) is None)
    table = _read_arpa([data])
    assert table.fingerprint == cut.fingerprint
    score_with(table, ["low tide at noon", "a b a b a b", "<unk> high tide"])
    assert _read_arpa([_arpa_text(table)]).counts == table.counts


def _binaries(layout):
    return lambda: [path.read_bytes() for path in sorted(FIXTURES.glob(f"kenlm/{layout}-*.bin"))]


@target(_binaries("probing"))
def kenlm_probing(data):
    score_with(_native.KenlmTable(data), _kenlm_sentences())


@target(_binaries("trie"))
def kenlm_trie(data):
    score_with(_native.KenlmTable(data), _kenlm_sentences())


@cache
def _kenlm_models():
    return [
        kenlm.Model(FIXTURES / "kenlm" / name) for name in ("probing-5.bin", "trie-5-array.bin")
    ]


@target(lambda: [b"", struct.pack("<If", 1, -0.5), struct.pack("<If", 4, 0) * 7])
def kenlm_state(data):
    """A pickled State may hold the ids of any model."""
    state = kenlm.State()
    state.__setstate__(data)
    for model in _kenlm_models():
        for word in _kenlm_sentences()[0].split()[:3]:
            assert_finite(model.BaseScore(state, word, kenlm.State()))


def _read_vectors(binary, pieces):
    reader = _native.VectorReader(binary, sys.maxsize, sum(map(len, pieces)), 1)
    for piece in pieces:
        reader.feed(piece)
    return reader.finish()


def _use_vectors(binary, data):
    cut, whole = (outcome(_read_vectors, binary, pieces) for pieces in (in_pieces(data, 7), [data]))
    assert (cut and bytes(cut)) == (whole and bytes(whole))
    vectors = _read_vectors(binary, [data])
    for kernel in ("embedding_average", "vector_extrema", "greedy_matching"):
        _count(kernel, tokenizer=SPACE, vectors=vectors, unknown="auto")


def _count(name, **options):
    hypotheses = ["low tide the ablaze car", "geese were running", "a b"]
    references = ["the ebb tide a car on fire", ["goose runs", "low automobiles"], ""]
    corpus = _native.Corpus(_native.Texts(hypotheses, ""), references, None)
    _native.Plan([_native.Kernel(name, **options)]).measure(corpus, 1, None)


@target(lambda: [b"low 1 -2.5e-1\ntide .5 +3\n", b"3 2\r\nlow 1 2 \r\n. . 0 0\r\nlow\t3\t4"])
def vectors_text(data):
    _use_vectors(False, data)


@target(lambda: [b"2 2\nlow " + struct.pack("<2f", 1, 2) + b"\ntide " + struct.pack("<2f", 0, -1)])
def vectors_binary(data):
    _use_vectors(True, data)


WORDNET = [
    b"  1 WordNet 3.0 Copyright\n"
    b"01 06 n 02 car 0 Automobile 0 000 | a\n02 05 n 01 goose 0 000 | b\n",
    b"03 38 v 02 run 0 ebb 1 000 | c\n",
    b"04 00 a 02 low 0 ablaze(ip) 0 000 | d\n",
    b"05 02 r 01 a 0 000 | e\n",
    *[b"geese goose\n", b"running run\nwere be\n", b"", b""],
]
PARAPHRASES = [
    b"0.5\nablaze car\ncar on fire\n0.1\nlow\nebb\n1e-3\nw1 w2\nw0\n",
    b"0.15 0.2 <p>ablaze car</p> <p>car on fire</p>\r\n1 <p>low tide</p> <p>ebb</p>",
]
METEOR_LISTS = [b"the\na\n", b"car\n1 2\nautomobile\n2\ngoose\n3\nrun\n4\n", b"goose\ngeese\n"]
METEOR = {"first_on_ties": False, "tokenizer": SPACE, "alpha": 0.85, "beta": 0.2, "gamma": 0.6}


def small_lexicons():
    """The paths of a WordNet and of a paraphrase table."""
    paths = list(map(as_file, WORDNET, FILES))
    return paths[0].parent, as_file(PARAPHRASES[0], "paraphrases")


def _files(data, count):
    return (data.split(PARTS, count - 1) + [b""] * count)[:count]


def _read_paraphrases(pieces):
    reader = _native.ParaphraseReader()
    for piece in pieces:
        reader.feed(piece)
    return reader.finish()


def _count_meteor15(words, table):
    weights = {"delta": 0.75, "weights": [1, 0.6, 0.8, 0.6]}
    _count("meteor1.5", words=words, paraphrases=table, **weights, **METEOR)


def _count_terp(**models):
    costs = dict.fromkeys(["insertion", "deletion", "substitution", "shift", "stem", "synonym"], 1)
    search = {"beam_width": 20, "max_candidates": 50, "paraphrase_weights": [0, -0.1, 0.2, 0.1]}
    _count("terp", tokenizer=SPACE, use_stems=True, **costs, **search, **models)


@target(lambda: [PARTS.join(WORDNET)])
def wordnet(data):
    files = _files(data, 8)
    model = _native.WordNet(files[:4], files[4:])
    _count("meteor", wordnet=model, stem=True, **METEOR)
    _count_terp(wordnet=model)


@target(lambda: PARAPHRASES)
def paraphrases(data):
    cut, whole = (outcome(_read_paraphrases, pieces) for pieces in (in_pieces(data, 5), [data]))
    assert (cut and len(cut)) == (whole and len(whole))
    table = _read_paraphrases([data])
    _count_meteor15(_native.MeteorWords(*METEOR_LISTS), table)
    _count_terp(paraphrases=table)


@target(lambda: [PARTS.join(METEOR_LISTS)])
def meteor_words(data):
    _count_meteor15(_native.MeteorWords(*_files(data, 3)), _read_paraphrases(PARAPHRASES[:1]))
