"""The two default tables and their tokenisers, from the real models."""

import numpy as np
import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from semantic_twin import assert_equals_twin
from subword_files import PROSE, unicode_texts

import fastnlg
from fastnlg import SemanticMatch, SemanticTable
from fastnlg.models.semantic.table import ENGLISH, MULTILINGUAL


@pytest.mark.parametrize(("language", "model"), [("en", ENGLISH[0]), (None, MULTILINGUAL[0])])
def test_the_tokeniser_equals_hugging_faces(language, model):
    repository, revision = model.split("@")
    path = hf_hub_download(repository, "tokenizer.json", revision=revision)
    theirs, texts = tokenizers.Tokenizer.from_file(path), [*PROSE, *unicode_texts(20_000)]
    theirs.no_padding()
    theirs.no_truncation()
    expected = [found.ids for found in theirs.encode_batch(texts, add_special_tokens=False)]
    found = SemanticTable.default(language).tokenizer.encode(texts)
    assert [text for text, a, b in zip(texts, found, expected, strict=True) if a != b] == []


@pytest.mark.parametrize("language", ["en", None])
def test_the_kernel_equals_the_twin(language):
    metric = SemanticMatch(language=language)
    references = [[text] for text in PROSE[30:]]
    pieces = metric.loaded_table.tokenizer.pieces
    assert_equals_twin(metric, pieces, PROSE[: len(references)], references)


@pytest.mark.parametrize(
    ("language", "word", "synonym", "lookalike"),
    [
        ("en", "boat", "ship", "boot"),
        ("de", "Arzt", "Doktor", "Art"),
        ("ru", "врач", "доктор", "враг"),
    ],
)
def test_it_prefers_a_synonym_where_chrf_prefers_the_letters(language, word, synonym, lookalike):
    scores = fastnlg.score(
        [synonym, lookalike], [word] * 2, ["semantic", "chrf"], language=language
    )
    assert [np.argmax(score.segments) for score in scores.values()] == [0, 1]


@pytest.mark.parametrize(
    "text", ["кошка спит дома", "η γάτα κοιμάται", "القطة نائمة", "고양이가 잔다"]
)
def test_the_english_table_refuses_a_script_that_it_only_spells(text):
    english = SemanticMatch(language="en")
    with pytest.raises(ValueError, match=r"letter by letter.*use the multilingual table"):
        english.corpus([text] * 3, [text] * 3)
    with pytest.raises(ValueError, match="letter by letter"):
        english.sentence(text, text)
    assert SemanticMatch().sentence(text, text) == 1
    quoted = f"The sign on the door of the old house said {text[:5]}, and nobody could read it."
    assert english.sentence(quoted, quoted) == 1
