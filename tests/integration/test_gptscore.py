"""GPTScore against the loss that transformers computes for one text at a time."""

import math
import pickle
from dataclasses import replace

import pytest
import torch
import transformers

import fastnlg


@pytest.fixture(scope="module")
def folder(tiny):
    return tiny("gpt2", "AutoModelForCausalLM", max_position_embeddings=96)


@pytest.fixture(scope="module")
def plain(folder):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def mean_log_prob(prompt, text):
        before, own = tokenizer([tokenizer.bos_token + prompt, text]).input_ids
        labels = torch.tensor([[-100] * len(before) + own])
        return pytest.approx(-float(model(torch.tensor([before + own]), labels=labels).loss), 1e-5)

    return mean_log_prob


def test_a_reply_is_scored_after_the_instruction_and_the_turns(folder, plain):
    metric = pickle.loads(pickle.dumps(fastnlg.GPTScore(model=folder, aspect="kind")))
    result = metric.corpus(["At noon.", "No {source}"], sources=["Hi.\nWhen?", "{aspect}?"])
    instruction = "A conversation in which each reply is kind.\n"
    assert list(result.segments) == [
        plain(f"{instruction}Hi.\nWhen?\n", "At noon."),
        plain(instruction + "{aspect}?\n", "No {source}"),
    ]
    assert result.score == pytest.approx(result.segments.mean())


def test_the_best_reference_counts(folder, plain):
    metric = fastnlg.GPTScore(model=folder, template="{reference} That is,")
    each = [metric.sentence("it is low", own) for own in ("low tide", "the sea is out")]
    assert each == [
        plain("low tide That is,", " it is low"),
        plain("the sea is out That is,", " it is low"),
    ]
    found = metric.corpus(["it is low"] * 2, [["low tide", "the sea is out"], ["low tide"]])
    assert list(found.segments) == pytest.approx([max(each), each[0]])


def test_a_question_scores_the_answer(folder, plain):
    metric = fastnlg.GPTScore(model=folder, template="{source} {hypothesis} Good?")
    assert metric.sentence("Hi.", source="Hello.") == plain("Hello. Hi. Good?", " Yes")


def test_a_long_conversation_loses_its_start_and_keeps_the_instruction(folder, plain):
    metric = fastnlg.GPTScore(model=folder, template="Go: {source}:", turn_separator="|")
    with pytest.warns(fastnlg.InputWarning, match="1 of 2 segments have a context too") as caught:
        found = metric.corpus(["no", "no"], sources=["old " * 200 + "a " * 90, "a"]).segments
    assert len(caught) == 1
    assert found[0] in [plain("Go:" + " a" * kept + ":", " no") for kept in range(84, 91)]


def test_a_long_document_is_read_in_windows_of_which_the_best_counts(folder):
    metric = fastnlg.GPTScore(model=folder, template="{source}")
    # A window is the model's 96 tokens, less the margin of 4 and the hypothesis.
    windows = [" ".join([word] * 91) for word in ("a", "it")]
    each = [metric.sentence("a", source=window) for window in windows]
    assert each[0] != pytest.approx(each[1])
    for order in (windows, windows[::-1]):
        assert metric.sentence("a", source=" ".join(order)) == pytest.approx(max(each), 1e-5)
    with pytest.warns(fastnlg.InputWarning, match="context too long"):
        cut = replace(metric, long_text="truncate").sentence("a", source=" ".join(windows))
    assert cut == pytest.approx(each[1], 1e-5)


@pytest.mark.parametrize("template", ["{source}", "{source} {hypothesis}"])
def test_each_window_of_a_long_hypothesis_follows_the_instruction(folder, template, monkeypatch):
    metric = fastnlg.GPTScore(model=folder, template=template)
    size = 91 - ("{hypothesis}" in template)
    windows = [" ".join([word] * size) for word in ("it", "is")]
    each = [metric.sentence(window, source="a") for window in windows]
    assert metric.sentence(" ".join(windows), source="a") == pytest.approx(sum(each) / 2, 1e-5)
    monkeypatch.setattr("fastnlg.neural.metrics.gptscore.MOST_WINDOW_PAIRS", 3)
    with pytest.raises(ValueError, match="longer than the model can read"):
        metric.sentence("it " * 200, source="a " * 200)


@pytest.mark.parametrize("template", ["dialogue", "question", "summary", "paraphrase"])
def test_empty_text_is_a_blind_guess(folder, template):
    metric = fastnlg.GPTScore(model=folder, template=template)
    size = transformers.AutoConfig.from_pretrained(folder).vocab_size
    assert metric.sentence(" ", "a", source="") == pytest.approx(-math.log(size))


def test_the_signature_follows_the_wording(folder):
    metric = fastnlg.GPTScore(model=folder)
    others = [replace(metric, aspect="kind"), replace(metric, template="{source}")]
    assert len({own.signature for own in [metric, *others]}) == 3
    with pytest.raises(ValueError, match="choose from dialogue"):
        replace(metric, template="dialog")


def test_a_separator_stands_for_a_line_break(folder):
    metric = fastnlg.GPTScore(model=folder)
    parted = replace(metric, turn_separator="|||")
    assert parted.sentence("No.", source="Hi ||| So?") == metric.sentence("No.", source="Hi\nSo?")
    assert parted.signature != metric.signature


def test_a_template_that_ignores_what_was_meant_for_it_is_refused():
    with pytest.raises(ValueError, match=r"has \{response\}, but its fields"):
        fastnlg.GPTScore(template="{source} {response} Is that {aspect}?")
    with pytest.raises(ValueError, match="aspect= has no effect"):
        fastnlg.GPTScore(template="{source}", aspect="kind")
