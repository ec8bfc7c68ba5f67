import itertools
import sys
import unicodedata
from functools import partial

import pytest
from hypothesis import given
from nltk.stem.porter import PorterStemmer
from rouge_score.tokenizers import DefaultTokenizer
from sacrebleu.metrics import BLEU as SacreBLEU
from strategies import awkward_text, awkward_texts

from fastnlg import ROUGE, LatentSpace, NgramModel, NISTTable, Tokenizer, Tokens

SACREBLEU_SCHEMES = ["13a", "intl", "zh", "char", "none"]
STEMS = "a by sky hop fil tann fizz conflat troubl agre gener rel ty ayyy oé çaa éé bb*d"
ENDINGS = """s ies sses ied eed ed ing y ly e ll ational tional enci anci izer bli alli entli eli
    ousli ization ation ator alism iveness fulness ousness aliti iviti biliti fulli logi icate
    ative alize iciti ical ful ness al ance ence er ic able ible ant ement ment ent sion tion
    ion ou ism ate iti ous ive ize"""
EVERY_CHARACTER = "".join(map(chr, range(sys.maxunicode + 1)))


def sacrebleu_tokens(scheme, lowercase=False):
    preprocess = SacreBLEU(tokenize=scheme, lowercase=lowercase)._preprocess_segment
    return lambda text: preprocess(text).split()


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("scheme", SACREBLEU_SCHEMES)
def test_schemes_equal_sacrebleu(scheme, lowercase):
    texts = awkward_texts(3000)
    expected = map(sacrebleu_tokens(scheme, lowercase), texts)
    for text, found, wanted in zip(
        texts, Tokenizer(scheme, lowercase, None).batch(texts), expected, strict=True
    ):
        assert found == wanted, text


@pytest.mark.parametrize("scheme", SACREBLEU_SCHEMES)
@given(text=awkward_text)
def test_schemes_equal_sacrebleu_on_any_unicode(scheme, text):
    assert Tokenizer(scheme, normalize=None)(text) == sacrebleu_tokens(scheme)(text)


@pytest.mark.parametrize("scheme", ["13a", "intl", "zh"])
def test_every_short_mix_of_digits_and_marks(scheme):
    texts = [
        "".join(parts) for size in range(7) for parts in itertools.product("a1.- ", repeat=size)
    ]
    assert Tokenizer(scheme).batch(texts) == list(map(sacrebleu_tokens(scheme), texts))


@pytest.mark.parametrize("scheme", ["intl", "zh", "none"])
def test_every_character_has_sacrebleus_class(scheme):
    # Later releases of `regex` know more characters, so take those that this Python knows.
    known = [c for c in EVERY_CHARACTER[:0x20100] if unicodedata.category(c) != "Cn"]
    text = " ".join(f"a{c}.1" for c in known)
    assert Tokenizer(scheme, normalize=None)(text) == sacrebleu_tokens(scheme)(text)


def test_lowercase_equals_str_lower():
    texts = [EVERY_CHARACTER[at : at + 50] for at in range(0, 0x20000, 50)]
    texts += ["".join(parts) for parts in itertools.product("ΣAİ' ", repeat=4)]
    assert Tokenizer("none", lowercase=True, normalize=None).batch(texts) == [
        t.lower().split() for t in texts
    ]


def test_space_splits_on_ascii_white_space_only():
    assert Tokenizer("space")("a\xa0b\tc\x0bd\u3000e") == ["a\xa0b", "c", "d\u3000e"]


def test_ascii_equals_rouge_score():
    texts = awkward_texts(3000)
    assert Tokenizer("ascii", normalize=None).batch(texts) == list(
        map(DefaultTokenizer().tokenize, texts)
    )


def test_unicode_equals_rouge_score_on_ascii():
    texts = [text.encode("ascii", "ignore").decode() for text in awkward_texts(3000)]
    assert Tokenizer("unicode").batch(texts) == list(map(DefaultTokenizer().tokenize, texts))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Паром уходит — в полдень!", ["паром", "уходит", "в", "полдень"]),
        ("नाव दोपहर में", ["नाव", "दोपहर", "में"]),
        ("渡轮12点出发。", ["渡", "轮", "12", "点", "出", "发"]),
        ("フェリーはOK", ["フ", "ェ", "リ", "ー", "は", "ok"]),
        ("배는 정오에", ["배는", "정오에"]),
        ("tide\u2764\ufe0f", ["tide"]),
    ],
)
def test_unicode_keeps_every_script(text, tokens):
    assert Tokenizer("unicode")(text) == tokens


def test_stemmer_equals_nltk():
    stems = STEMS.split()
    endings = ENDINGS.split()
    words = [
        "".join(parts) for parts in itertools.product(stems, ["", *endings], ["", *endings[:12]])
    ]
    words = [
        word for word in [*words, "skies", "dying", "innings", "proceed", "news"] if len(word) > 3
    ]
    found = Tokenizer("none", stem=True)(Tokens(words))
    assert dict(zip(words, found, strict=True)) == {
        word: PorterStemmer().stem(word) for word in words
    }


def test_a_function_may_return_a_list_or_a_string():
    assert Tokenizer(lambda text: text.split("|"))("a b||c") == ["a b", "", "c"]
    assert Tokenizer(lambda text: text.replace("|", " "))("a b|c") == ["a", "b", "c"]


def test_a_function_sees_normalised_lower_case_text():
    tokenizer = Tokenizer(lambda text: [ascii(text), "END"], lowercase=True, normalize="NFC")
    assert tokenizer("E\u0301") == ["'\\xe9'", "END"]


@pytest.mark.parametrize("result", [None, 3, [1.5], {"input_ids": [1]}])
def test_a_function_that_returns_no_tokens_is_refused(result):
    with pytest.raises(TypeError, match="tokeniser"):
        Tokenizer(lambda text: result)("tide")


@pytest.mark.parametrize("scheme", ["13a", str.split])
def test_tokens_are_not_split_again(scheme):
    tokens = Tokens(["New York", "", "ΟΔΟΣ", "İ", "e\u0301.", 7])
    assert Tokenizer(scheme, lowercase=True)(Tokens(["A b", "C"])) == ["a b", "c"]
    assert Tokenizer(scheme, normalize=None)(tokens) == [
        "New York",
        "",
        "ΟΔΟΣ",
        "İ",
        "e\u0301.",
        "7",
    ]
    changed = Tokenizer(scheme, lowercase=True, normalize="NFC")(tokens)
    assert changed == ["new york", "", "οδος", "i\u0307", "é.", "7"]


@pytest.mark.parametrize(
    "fit",
    [partial(NgramModel.train, discount_fallback=True), LatentSpace.fit, NISTTable.fit],
    ids=["lm", "space", "table"],
)
def test_a_function_passed_again_keeps_the_stored_steps(fit, tmp_path):
    tokenizer = Tokenizer(str.split, lowercase=True, normalize="NFC", stem=True)
    model = fit(["Low tide", "High tide"], tokenize=tokenizer)
    model.save(tmp_path / "model")
    assert type(model).load(tmp_path / "model", tokenize=str.split) == model


def test_words_differ_wherever_their_bytes_do():
    words = [stem[:size] for stem in ("a" * 40, "a" * 7 + "\0" * 33) for size in range(8, 40)]
    words += [f"{'a' * at}b{'a' * (39 - at)}" for at in range(40)]
    matrix = ROUGE(1, tokenize="none").pairwise(words)
    assert matrix.tolist() == [[float(first == second) for first in words] for second in words]


def test_long_words_with_one_hash_stay_apart():
    def mixed(head):  # The first step of the interner's hash, for a word of 24 bytes.
        value = (24 ^ int.from_bytes(head, "little")) * 0x9E3779B97F4A7C15 % 2**64
        return value ^ value >> 32

    heads = (b"%08d" % number for number in range(1, 10**6))
    undoing = mixed(b"00000000") ^ int.from_bytes(b"harbours", "little")
    starts = (head + (mixed(head) ^ undoing).to_bytes(8, "little") for head in heads)
    start = next(start for start in starts if all(32 < byte < 127 for byte in start))
    first, second = "00000000harbourslowtides", f"{start.decode()}lowtides"
    rouge = ROUGE(1, tokenize="none")
    assert rouge.sentence(first, second) == 0
    assert rouge.sentence(f"{first} {second}", f"{second} {second}") == 0.5
