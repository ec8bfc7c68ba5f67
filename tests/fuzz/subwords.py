"""Subword tokenisers: their files, their compiled rules, and the text that they split."""

import base64
import json
from functools import cache

import subword_files as files

from fastnlg.models.subwords import Subwords
from fuzz.stored import change_a_value
from fuzz.target import as_file, target

TEXTS = [files.PROSE[0], *files.unicode_texts(8), "ﬁ ① e\u0301 \ud800", ""]


def small_rules():
    return files.precompiled(as_file(b"FB01\t66 69\n2460\t31\n65 301\tE9\nA0\t20\n", "rules.tsv"))


def _split(subwords, texts):
    for text, ids in zip(texts, subwords.encode(texts, threads=1), strict=True):
        assert all(id_ < len(subwords) for id_ in ids)
        assert len(subwords.tokenize(text)) == len(ids)


def _files():
    small = [files.word_piece(10), files.unigram(10, normalizer=small_rules())]
    return [json.dumps(tokenizer).encode() + b"\0" for tokenizer in small]


@target(_files, change_a_value)
def tokenizer_json(data):
    _split(Subwords.from_json(data.partition(b"\0")[0]), TEXTS)


@target(lambda: [base64.b64decode(small_rules()["precompiled_charsmap"])])
def character_map(data):
    rules = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(data).decode()}
    _split(Subwords.from_json(files.as_json({**_unigram(), "normalizer": rules})), TEXTS)


@cache
def _unigram():
    return files.unigram(10)


@cache
def _tokenizers():
    both = [files.word_piece(), files.unigram(normalizer=files.precompiled())]
    return [Subwords.from_json(files.as_json(tokenizer)) for tokenizer in both]


@target(lambda: [text.encode(errors="ignore") for text in TEXTS])
def subword_text(data):
    try:
        for subwords in _tokenizers():
            _split(subwords, [data.decode(errors="surrogateescape")])
    except ValueError as error:
        raise AssertionError("all text has pieces") from error
