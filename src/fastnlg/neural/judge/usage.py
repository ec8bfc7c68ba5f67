"""Token use. It is counted in the rows, so it adds up over batches, files and workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from fastnlg.neural.judge.replies import UNANSWERED
from fastnlg.neural.judge.run import Outcome


class TokenCount(NamedTuple):
    replies: int
    input_tokens: int
    output_tokens: int


class Usage(NamedTuple):
    """What a result cost, and what it would have cost besides without the cache."""

    paid: TokenCount
    cached: TokenCount

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> Usage:
        """From the totals of the TALLIES."""
        totals = [counts[name] for name in TALLIES]
        return cls(TokenCount(*totals[:3]), TokenCount(*totals[3:]))


TALLIES = tuple(map(":".join, product(Usage._fields, TokenCount._fields)))


def tallies(outcomes: Sequence[Outcome]) -> dict[str, Sequence[int]]:
    """A column for each of the TALLIES."""
    rows, nothing = [], (0, 0, 0)
    for _, reply, paid in outcomes:
        answered = reply.failure not in UNANSWERED or reply.input_tokens > 0
        counts = (int(answered), reply.input_tokens, reply.output_tokens)
        rows.append(counts + nothing if paid else nothing + counts)
    return dict(zip(TALLIES, zip(*rows, strict=True), strict=True))
