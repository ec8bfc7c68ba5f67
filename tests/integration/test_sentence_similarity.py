"""Sentence similarity beside sentence-transformers, and Deep AM-FM beside its two parts."""

import json

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
from strategies import H, R

import fastnlg
from fastnlg import DeepAMFM, Fluency, NeuralLM, SentenceSimilarity
from fastnlg.neural.models.pooling import MODES

TEXTS = [*H, "A", "the tide " * 200]


def assert_equals_the_package(model):
    peer = SentenceTransformer(model)
    first, second = (peer.encode(side, normalize_embeddings=True) for side in (TEXTS, R))
    found = SentenceSimilarity(model=model, long_text="truncate").pairwise(TEXTS, R)
    np.testing.assert_allclose(found, first @ second.T, atol=1e-5)
    short = SentenceSimilarity(model=model).pairwise(TEXTS[:-1], R)
    np.testing.assert_allclose(short, found[:-1], atol=1e-5)


def test_a_real_model():
    assert_equals_the_package("sentence-transformers/all-MiniLM-L6-v2")


def test_the_models_own_modules_are_followed(tiny_bert, tmp_path):
    modules = [Transformer(tiny_bert, max_seq_length=40), Pooling(16, list(MODES)), Dense(96, 8)]
    model = SentenceTransformer(modules=modules, prompts={"q": "query: "}, default_prompt_name="q")
    model.save(str(tmp_path), create_model_card=False)
    assert_equals_the_package(str(tmp_path))

    listed = json.loads((tmp_path / "modules.json").read_text())
    (tmp_path / "modules.json").write_text(json.dumps([*listed, {"type": "a.LSTM", "path": "3"}]))
    with pytest.raises(ValueError, match=r"LSTM module .* pass pooling="):
        SentenceSimilarity(model=tmp_path).sentence(H[1], R[1])
    bare = SentenceSimilarity(model=tmp_path, pooling="mean").sentence(H[1], R[1])
    assert bare == pytest.approx(SentenceSimilarity(model=tiny_bert).sentence(H[1], R[1]))


def test_the_closest_reference_or_the_source(tiny_bert):
    matrix = SentenceSimilarity(model=tiny_bert).pairwise(H, R)
    closest = SentenceSimilarity(model=tiny_bert).corpus(H, [R] * 3)
    by_source = SentenceSimilarity(model=tiny_bert, against="sources").corpus(H, sources=R)
    np.testing.assert_allclose(closest.segments, matrix.max(axis=1), atol=1e-6)
    np.testing.assert_allclose(by_source.segments, matrix.diagonal(), atol=1e-6)


def test_deep_amfm(tiny_bert, tiny_gpt2):
    am = SentenceSimilarity(model=tiny_bert).pairwise(H, R).clip(0)
    own, theirs = (Fluency(lm=NeuralLM(tiny_gpt2)).corpus(side).segments for side in (H, R))
    ratios = np.minimum.outer(own, theirs) / np.maximum.outer(own, theirs)
    metric = DeepAMFM(model=tiny_bert, lm=tiny_gpt2)
    found = fastnlg.score_systems({"other": R, "it": H}, [R[1:]] * 3, metric)["it"]["deep_amfm"]
    expected = 0.8 * am[:, 1:].max(axis=1) + 0.2 * ratios[:, 1:].max(axis=1)
    np.testing.assert_allclose(found.segments, expected, atol=1e-5)

    plain = DeepAMFM(model=tiny_bert, lm=tiny_gpt2, fm_form="plain", fm_weight=1)
    np.testing.assert_allclose(plain.pairwise(H, R[:2]), np.c_[own, own], atol=1e-6)

    metric = DeepAMFM(model=tiny_bert, lm=tiny_gpt2, preset="translation-no-reference")
    expected = 0.4 * am.diagonal() + 0.6 * own
    np.testing.assert_allclose(metric.corpus(H, sources=R).segments, expected, atol=1e-5)


def test_a_model_of_another_kind_is_named(tiny_bert):
    peer = SentenceTransformer(tiny_bert)
    with pytest.raises(TypeError, match="type SentenceTransformer; pass a name"):
        SentenceSimilarity(model=peer, tokenizer=peer.tokenizer)
    with pytest.raises(TypeError, match=r"lm is of type .* NeuralLM\(model, tokenizer\)"):
        DeepAMFM(model=tiny_bert, lm=peer)
