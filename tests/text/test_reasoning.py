"""The answer after a model's reasoning."""

import pytest

from fastnlg.text.reasoning import final_answer


@pytest.mark.parametrize(
    "reply",
    [
        "At six.",
        "<think>\nIs it five?\n</think>\n\nAt six.",
        "Is it five?\n</think>\n\nAt six.",
        "<think></think>At six.",
        "<think>Five.</think>Five?<think>No.</think>At six.",
        "<Thinking>Five?</Thinking> At six.",
        "<thought>Five?</thought> At six.",
        "<seed:think>Five?</seed:think>At six.",
        "<reasoning>Five?</reasoning>\n<answer>\nAt six.\n</answer>\n",
        "<think>Five?</think><answer>At six.",
        "[THINK]Five?[/THINK]At six.",
        "◁think▷Five?◁/think▷At six.",
        "<|begin_of_thought|>5?<|end_of_thought|><|begin_of_solution|>At six.<|end_of_solution|>",
        "<|START_THINKING|>Five?<|END_THINKING|><|START_RESPONSE|>At six.<|END_RESPONSE|>",
        "<|channel>thought\nFive?<channel|>At six.",
        "<|channel|>analysis<|message|><|end|><|start|>assistant<|channel|>final<|message|>At six.",
        "analysisIs it five?assistantfinalAt six.",
    ],
)
def test_the_answer_follows_the_reasoning(reply: str) -> None:
    assert final_answer(reply) == "At six."


@pytest.mark.parametrize(
    "reply",
    [
        "<think>At six.",
        "Let me see. <think>At six.",
        "<think>Five?</think>\n<think>At six.",
        "<think>At six.</think>",
        "[THINK]At six.",
        "<|channel|>analysis<|message|>At six.",
        "analysisAt six.",
    ],
)
def test_reasoning_alone_has_no_answer(reply: str) -> None:
    assert final_answer(reply) == ""


@pytest.mark.parametrize(
    "reply",
    ["", "I think x < 3.", "The <think> tag opens it.", "`<think>` opens it.", "analysis of rye"],
)
def test_other_text_is_kept(reply: str) -> None:
    assert final_answer(reply) == reply
