"""What a judge answers, and the strict reading that turns it into ratings or a failure."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from fastnlg.metrics.judge.task import Task

# Those that may pass with another try. They cost nothing, and are never cached.
UNANSWERED = ("rate_limited", "timed_out", "server_error", "rejected", "too_long")
CAUSES = (
    *("refused", "cut_off", "malformed", "missing_dimension", "not_a_number", "out_of_range"),
    *UNANSWERED,
)

_CODE_BLOCK = re.compile(r"```(?:json)?\s(.*)```", re.DOTALL)


class Reply(NamedTuple):
    """`failure` is one of CAUSES if the back end knows of one, whatever the text, or else ""."""

    text: str = ""
    failure: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


# Takes the place of a prompt among those asked, and its reply, as soon as there is one.
Keep: TypeAlias = Callable[[int, Reply], None]


class Judgement(NamedTuple):
    """A rating per dimension, or else a cause of failure."""

    ratings: tuple[float, ...] = ()
    failure: str = ""


def read_reply(reply: Reply, task: Task) -> Judgement:
    """The whole reply must be one JSON object. No number is ever picked out of other text."""
    if reply.failure:
        return Judgement(failure=reply.failure)
    text = reply.text.strip()
    block = _CODE_BLOCK.fullmatch(text)  # From servers that do not enforce the schema.
    try:
        found = json.loads(block[1] if block else text, object_pairs_hook=_once, parse_int=float)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        return Judgement(failure="malformed")
    if not found.keys() >= task.dimensions.keys():
        return Judgement(failure="missing_dimension")
    ratings = tuple(found[name] for name in task.dimensions)
    if not all(isinstance(rating, float) and math.isfinite(rating) for rating in ratings):
        return Judgement(failure="not_a_number")
    if not task.low <= min(ratings) <= max(ratings) <= task.high:
        return Judgement(failure="out_of_range")
    return Judgement(ratings)


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any] | None:
    """An object that rates a dimension twice says nothing certain."""
    return found if len(found := dict(pairs)) == len(pairs) else None
