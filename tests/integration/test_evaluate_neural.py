"""The drop-in's `perplexity` and `bertscore`, beside the libraries that evaluate calls."""

import unicodedata
from types import SimpleNamespace

import bert_score
import pytest
import torch
from strategies import H, R
from transformers import AutoModelForCausalLM, AutoTokenizer

from fastnlg import InputWarning
from fastnlg.compat import evaluate, strictness
from fastnlg.compat.evaluate import neural


@pytest.mark.parametrize(("start", "max_length"), [(True, None), (False, None), (True, 4)])
def test_perplexity(tiny_gpt2, start, max_length):
    model = AutoModelForCausalLM.from_pretrained(tiny_gpt2)
    tokenizer, expected = AutoTokenizer.from_pretrained(tiny_gpt2), []
    for text in H:
        ids = torch.tensor([tokenizer.encode(tokenizer.bos_token * start + text)[:max_length]])
        expected.append(model(ids, labels=ids).loss.exp().item())
    metric = evaluate.load("perplexity", module_type="metric")
    metric.add(prediction=H[0])
    options = {"model_id": tiny_gpt2, "add_start_token": start, "max_length": max_length}
    found = metric.compute(predictions=H[1:], **options)
    assert found["perplexities"] == pytest.approx(expected, rel=1e-5)
    assert found["mean_perplexity"] == pytest.approx(sum(expected) / 3, rel=1e-5)


def test_bertscore():
    options = {"model_type": "sentence-transformers/all-MiniLM-L6-v2", "num_layers": 2, "idf": True}
    found = evaluate.load("bertscore").compute(predictions=H, references=R, **options)
    parts, hashcode = bert_score.score(H, R, return_hash=True, nthreads=0, **options)
    assert found.pop("hashcode") == hashcode
    assert list(found) == ["precision", "recall", "f1"]
    for ours, theirs in zip(found.values(), parts, strict=True):
        assert ours == pytest.approx(theirs.tolist(), abs=1e-5)


def test_bertscore_reads_better_or_raises_unless_it_is_not_strict(monkeypatch):
    options = {"model_type": "sentence-transformers/all-MiniLM-L6-v2", "num_layers": 1}
    opening, module = "the tide is low " * 130, evaluate.load("bertscore")
    predictions, references = [opening + "buy pills " * 300, "ฝนตก"], [opening, "แมวนอน"]
    [f1] = module.compute(predictions=predictions[:1], references=references[:1], **options)["f1"]
    assert f1 < 0.8
    with pytest.raises(ValueError, match=r"1 of 2 segments .* multilingual .*strict=False"):
        module.compute(predictions=predictions, references=references, **options)
    monkeypatch.setattr(strictness, "_strict", False)
    found = module.compute(predictions=predictions, references=references, **options)["f1"]
    expected = bert_score.score(predictions, references, nthreads=0, **options)[2].tolist()
    assert found == pytest.approx(expected, abs=1e-5)
    assert min(found) > 0.999


def test_perplexity_reads_both_unicode_forms_alike_unless_it_is_not_strict(tiny_gpt2, monkeypatch):
    texts = ["crème brûlée", unicodedata.normalize("NFD", "crème brûlée")]
    for strict in (True, False):
        monkeypatch.setattr(strictness, "_strict", strict)
        found = evaluate.load("perplexity").compute(predictions=texts, model_id=tiny_gpt2)
        assert (found["perplexities"][0] == pytest.approx(found["perplexities"][1])) == strict


def test_what_we_lack_goes_to_the_original(monkeypatch, tiny, tmp_path):
    real = SimpleNamespace(load=lambda name: SimpleNamespace(compute=dict, citation=name))
    monkeypatch.setattr(neural, "original", lambda *_: real)
    (tmp_path / "baseline").write_text("layer,precision,recall,f1\n0,0.1,0.2,0.3\n")
    baseline = {"rescale_with_baseline": True, "baseline_path": tmp_path / "baseline"}
    module = evaluate.load("bertscore")
    for options in ({"all_layers": True}, {"num_layers": 0, **baseline}):
        arguments = {"predictions": H, "references": R, "lang": "en", **options}
        assert module.compute(**arguments).keys() == arguments.keys()
    assert (module.citation, hasattr(module, "other")) == ("bertscore", False)

    masked = tiny("bert", "AutoModelForMaskedLM")
    with pytest.raises(ValueError, match=r"earlier ones.*strict=False"):
        evaluate.load("perplexity").compute(predictions=H, model_id=masked)
    monkeypatch.setattr(strictness, "_strict", False)
    with pytest.warns(InputWarning, match="earlier ones"):
        found = evaluate.load("perplexity").compute(predictions=H, model_id=masked)
    assert found["model_id"] == masked
