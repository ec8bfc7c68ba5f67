"""The native WordPiece and Unigram tokenisers, against Hugging Face's `tokenizers`."""

import pickle

import pytest
import tokenizers
from subword_files import (
    BERT,
    METASPACE,
    PROSE,
    added,
    as_json,
    precompiled,
    unicode_texts,
    unigram,
    word_piece,
)

from fastnlg import FormatError, Tokens
from fastnlg.models.subwords import Subwords

TEXTS = [*PROSE, "", " ", "a" * 31, *unicode_texts(3000)]


def in_sequence(*steps):
    return {"type": "Sequence", "normalizers": list(steps)}


def with_flagged_tokens(tokenizer):
    first = len(tokenizer["model"]["vocab"])
    tokenizer["added_tokens"] += [
        added(first, "<skipped>", lstrip=True),
        added(first + 1, "&amp;", rstrip=True),
        added(first + 2, "&lt;", normalized=True, special=False),
    ]
    return tokenizer


MODELS = {
    "uncased BERT": word_piece,
    "cased BERT": lambda: word_piece(normalizer={**BERT, "lowercase": False}),
    "BERT with accents": lambda: word_piece(normalizer={**BERT, "strip_accents": False}),
    "uncleaned BERT": lambda: word_piece(
        normalizer={**BERT, "clean_text": False, "handle_chinese_chars": False}
    ),
    "BERT with added tokens": lambda: with_flagged_tokens(word_piece()),
    "plain Unigram": unigram,
    "XLM-R": lambda: with_flagged_tokens(unigram(normalizer=precompiled())),
    "newer XLM-R": lambda: unigram(
        normalizer=in_sequence(
            precompiled(),
            {"type": "Strip", "strip_left": False, "strip_right": True},
            {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": "▁"},
        ),
        pre_tokenizer=METASPACE,
    ),
    "no first marker": lambda: unigram(
        normalizer={"type": "Replace", "pattern": {"String": ".."}, "content": "!"},
        pre_tokenizer={**METASPACE, "prepend_scheme": "never"},
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_ids_equal_those_of_tokenizers(name):
    data = as_json(MODELS[name]())
    theirs = tokenizers.Tokenizer.from_buffer(data)
    expected = [theirs.encode(text, add_special_tokens=False).ids for text in TEXTS]
    ours = Subwords.from_json(data)
    for subwords, threads in [(ours, 1), (pickle.loads(pickle.dumps(ours)), 3)]:
        found = subwords.encode(TEXTS, threads=threads)
        assert [text for text, a, b in zip(TEXTS, found, expected, strict=True) if a != b] == []
    assert len({id_ for ids in expected for id_ in ids}) > 300


@pytest.mark.parametrize(("make", "pieces"), [(word_piece, ["ჯ"]), (unigram, ["▁", "ჯ"])])
def test_an_unknown_token_keeps_its_text(make, pieces):
    subwords = Subwords.from_json(as_json(make()))
    assert subwords.tokenize("ჯ") == pieces
    assert subwords.encode(["ჯ", "\ud800"])[0][-1] == subwords.unknown_id


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is damaged"),
        (as_json(word_piece())[:-9], "it is damaged"),
        (b"[" * 100_000, "it is damaged"),
        (as_json(word_piece(model={"type": "BPE"})), "the model BPE is not supported"),
        (as_json(word_piece(normalizer={"type": "Nmt"})), "the normalizer Nmt is not supported"),
        (as_json(unigram(pre_tokenizer={"type": "ByteLevel"})), "ByteLevel is not supported"),
        (as_json(word_piece(model={"vocab": {"a": 0}})), "unk_token '.UNK.' is not in"),
        (as_json(word_piece(model={"vocab": {"[UNK]": 1}})), "ids repeat or leave gaps"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_or_unsupported_file_is_refused_by_its_cause(data, cause):
    with pytest.raises(FormatError, match=f"{cause}.*use an intact WordPiece or Unigram"):
        Subwords.from_json(data)


def test_tokens_are_refused():
    with pytest.raises(ValueError, match="pass strings"):
        Subwords.from_json(as_json(word_piece())).encode([Tokens(["a"])])
