"""What a reward reads of a completion or a reference: the answer, with its signs and symbols."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import compress, count, repeat
from typing import Any

from fastnlg import _native
from fastnlg.base.arrays import Mask
from fastnlg.text import reasoning
from fastnlg.text.inputs import as_texts

# What is left of the start, the end and the padding of a sequence unless the decoder skips them.
_SPECIAL_TOKEN = (
    r"<(?:/?s|(?i:pad|[bes]os)|(?:start|end)_of_turn|seed:eos)>|\[(?:PAD|SEP|CLS|[BE]OS)\]"
    r"|<[|\uff5c][^\s<>|\uff5c]+[|\uff5c]>|\[\|endofturn\|\]"
)
_OPEN_PROMPT_ENDS = ("<think>", "<think>\n")


def answer_of(text: str, keep_reasoning: bool) -> str:
    """The text without special tokens and, unless it is kept, without reasoning."""
    answer = text if keep_reasoning else reasoning.final_answer(text)
    answer, removed = re.subn(_SPECIAL_TOKEN, " ", answer)
    if removed:  # They may have stood before the tag of an answer.
        return answer.strip() if keep_reasoning else reasoning.final_answer(answer)
    return text if answer == text.strip() else answer


def marked_rows(texts: Sequence[Any]) -> list[int] | None:
    """The rows that are blank or may have tags, or None unless all the texts are strings."""
    items = texts if isinstance(texts, list) else list(texts)
    return _native.marked_rows(items, reasoning.TAG_STARTS, reasoning.UNTAGGED_START)


def answers_of(
    texts: Sequence[str], rows: Sequence[int] | None, keep_reasoning: bool
) -> tuple[Sequence[str], Mask]:
    """Each text's answer, and which of the answers are not blank. `rows` are the marked ones."""
    import numpy as np

    filled = np.ones(len(texts), bool)
    if not rows:
        return texts, filled
    answers = list(texts)
    for row in rows:
        answers[row] = answer_of(texts[row], keep_reasoning)
        filled[row] = bool(answers[row].strip())
    return answers, filled


def with_opening_tags(completions: Sequence[str], prompts: Any) -> Sequence[str]:
    """The completions, each with the `<think>` that its prompt ends in, if it does."""
    if (
        not isinstance(prompts, list)
        or len(prompts) != len(completions)
        or not marked_rows(prompts)
    ):
        return completions
    if not any(map(as_texts(prompts, "prompts").count_ending, _OPEN_PROMPT_ENDS)):
        return completions
    opened = list(completions)
    for row in compress(count(), map(str.endswith, prompts, repeat(_OPEN_PROMPT_ENDS))):
        opened[row] = f"<think>{opened[row]}"
    return opened
