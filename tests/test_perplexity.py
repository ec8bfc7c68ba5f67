"""The metrics on a language model, and `fastnlg lm`."""

import csv
import json
import math
import pickle
import re
from dataclasses import dataclass

import numpy as np
import pytest
from strategies import H, R

import fastnlg
from fastnlg import CrossEntropy, InputWarning, NgramModel, Perplexity, Tokenizer, Tokens
from fastnlg.cli.main import main


@pytest.fixture(scope="module")
def lm():
    return NgramModel.train(R, 3, discount_fallback=True)


def test_metrics_equal_the_model_and_need_no_references(lm):
    scores = fastnlg.score(H, metrics=[Perplexity(lm=lm), CrossEntropy(lm=lm, base=math.e)])
    perplexity = scores["perplexity"]
    assert perplexity.score == pytest.approx(lm.perplexity(H), rel=1e-11)
    assert scores["cross_entropy"].score == pytest.approx(math.log(perplexity.score))
    np.testing.assert_allclose(perplexity.segments, [lm.perplexity([text]) for text in H])
    assert perplexity.parts["unknown_rate"].score == lm.unknown_counts(H).sum() / 23
    assert lm.signature in perplexity.signature
    assert "in-hand" not in perplexity.signature


def test_batches_merge_and_the_metric_pickles(lm):
    metric = pickle.loads(pickle.dumps(Perplexity(lm=lm)))
    assert (metric.statistics(H[:1]) + metric.statistics(H[1:])).score == metric.corpus(H).score
    assert metric.sentence(H[1]) == metric.corpus(H).segments[1]


def test_without_a_model_it_fits_the_distinct_references(lm):
    result = Perplexity().corpus(H, [[R[0], R[1]], [R[1]], [R[2], R[0]]])
    assert result.score == Perplexity(lm=lm).corpus(H).score
    assert "fit:references-in-hand" in result.signature
    hypotheses, references = (Tokens([text.split() for text in side]) for side in (H, R))
    assert Perplexity().corpus(hypotheses, references).score == result.score
    assert Perplexity(order=1).corpus(H, R).score != result.score


def test_without_a_model_it_needs_references_and_a_corpus():
    with pytest.raises(ValueError, match="needs references"):
        Perplexity().corpus(H)
    with pytest.raises(ValueError, match="no model"):
        Perplexity().sentence(H[0], R[0])


def test_a_path_and_another_tokeniser(lm, tmp_path):
    lm.save(tmp_path / "lm.arpa")
    metric = Perplexity(lm=tmp_path / "lm.arpa", lowercase=True)
    assert metric.corpus([text.upper() for text in H]).score == Perplexity(lm=lm).corpus(H).score
    assert metric.signature.endswith("+lc+space")


def test_markers_give_one_warning(lm):
    with pytest.warns(InputWarning, match="2 of 2 segments hold <s>") as caught:
        fastnlg.score(["<s> a", "b </s>"], metrics=[Perplexity(lm=lm), CrossEntropy(lm=lm)])
    assert len(caught) == 1


def test_bad_options(lm):
    with pytest.raises(TypeError, match="NgramModel or a path"):
        Perplexity(lm=R)
    with pytest.raises(ValueError, match="the model's is 3"):
        Perplexity(lm=lm, order=5)
    with pytest.raises(ValueError, match="base"):
        CrossEntropy(base=1)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"a.txt": R[:1], "b.txt": R[1:], "hyp.txt": H, "empty.txt": []}.items():
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("model", ["lm.arpa.gz", "lm.fastnlg"])
def test_train_and_score_from_the_command_line(lm, capsys, model):
    assert main(f"lm train a.txt b.txt -o {model} --order 3".split()) == 0
    assert "warning: the training text is too small" in capsys.readouterr().err
    assert NgramModel.load(model) == lm

    assert main(f"lm score {model} hyp.txt --format json --segments lines.csv".split()) == 0
    [record] = json.loads(capsys.readouterr().out)
    assert record["perplexity"] == pytest.approx(lm.perplexity(H))
    assert record["log10_prob"] == pytest.approx(lm.log10_probs(H).sum())
    with open("lines.csv") as file:
        rows = list(csv.DictReader(file))
    np.testing.assert_allclose([float(row["log10_prob"]) for row in rows], lm.log10_probs(H))
    assert [int(row["unknown"]) for row in rows] == lm.unknown_counts(H).tolist()

    assert main(f"score hyp.txt -m perplexity:lm={model} --format json".split()) == 0
    assert json.loads(capsys.readouterr().out)[0]["score"] == record["perplexity"]


@pytest.mark.usefixtures("files")
def test_training_options_reach_the_model():
    options = "--order 2 --prune 0 1 --tokenize 13a --lowercase --discount-fallback"
    assert main(f"lm train a.txt b.txt -o lm {options}".split()) == 0
    tokenizer = Tokenizer("13a", lowercase=True)
    expected = NgramModel.train(R, 2, prune=(0, 1), discount_fallback=True, tokenize=tokenizer)
    assert NgramModel.load("lm") == expected


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train a.txt -o a.txt", "one of the inputs"),
        ("train a.txt -o nowhere/lm", "nowhere/lm: No such file"),
        ("train empty.txt -o lm", "empty.txt"),
        ("score a.txt hyp.txt", "a.txt, line 1: .*not an ARPA model"),
    ],
)
def test_bad_commands_exit_2(capsys, command, message):
    assert main(["lm", *command.split()]) == 2
    assert re.search(message, capsys.readouterr().err)


def test_a_model_that_knows_few_of_the_words_warns(lm):
    with pytest.warns(InputWarning, match="does not know 86% of the tokens"):
        Perplexity(lm=lm).corpus(["die fähre legt um zwölf ab"])
    with pytest.warns(InputWarning, match="does not know"):
        Perplexity().corpus(H, ["", "", ""])


def test_a_neural_models_name_goes_in_model_and_lm_says_so(tmp_path):
    metric = fastnlg.Perplexity(model="owner/name", per="word")
    assert metric == fastnlg.Perplexity(lm=fastnlg.NeuralLM("owner/name"), per="word")
    with pytest.raises(FileNotFoundError, match="model= a neural model's name"):
        fastnlg.Fluency(lm="owner/name")
    with pytest.raises(IsADirectoryError, match="model= a neural model's name"):
        fastnlg.Perplexity(lm=tmp_path)
    with pytest.raises(TypeError, match="in place of lm"):
        fastnlg.Perplexity(lm=metric.lm, model="owner/other")


def test_a_subclass_keeps_its_own_field_named_model():
    @dataclass(frozen=True, kw_only=True)
    class Labelled(fastnlg.Perplexity):
        model: str = "news"

    assert (Labelled().model, Labelled().lm) == ("news", None)
