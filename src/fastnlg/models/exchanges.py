"""A response and its context, as the tokens that an encoder reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fastnlg.core.notices import NOTICES, Notice
from fastnlg.models.checkpoint import Checkpoint

CONTEXT_SHARE = 4  # However long the response is, a quarter of the room is left to its context.

NOTICES["context_cut"] = Notice(
    "have a context too long for the model, which read only its newest part; pass a shorter one, "
    "or a model that reads more"
)
NOTICES["response_cut"] = Notice(
    "have a response too long for the model, which read only its start; pass a model that reads "
    "more"
)


class Exchange(NamedTuple):
    """`types` is None for a model that takes none. `response` is its places among the `ids`."""

    ids: tuple[int, ...]
    types: tuple[int, ...] | None
    response: range
    context_cut: bool
    response_cut: bool


def encode_exchanges(
    checkpoint: Checkpoint, contexts: Sequence[str] | None, responses: Sequence[str]
) -> list[Exchange]:
    """To fit the model, the context loses its oldest part, and only then the response its end."""
    # A sample shows where this tokeniser puts its special tokens, and the type of each side.
    sample = checkpoint.loaded.tokenizer(*["a"] * (1 if contexts is None else 2))
    sides, types = sample.sequence_ids(), sample.get("token_type_ids")
    slots = [at for at, side in enumerate(sides) if side is None or side not in sides[:at]]
    last_side = 0 if contexts is None else 1
    room = checkpoint.max_length - sides.count(None)

    def exchange(context: list[int], response: list[int]) -> Exchange:
        of_context = min(len(context), max(room - len(response), room // CONTEXT_SHARE))
        newest, start = context[len(context) - of_context :], response[: room - of_context]
        ids: list[int] = []
        kinds: list[int] = []
        for at in slots:
            piece = [sample["input_ids"][at]] if sides[at] is None else newest
            if sides[at] == last_side:
                piece, places = start, range(len(ids), len(ids) + len(start))
            ids += piece
            kinds += [types[at]] * len(piece) if types else []
        cuts = len(newest) < len(context), len(start) < len(response)
        return Exchange(tuple(ids), tuple(kinds) if types else None, places, *cuts)

    # Split, so that "[SEP]" or "<mask>" in a text stays text.
    before = checkpoint.encode(contexts or [""] * len(responses), split_special_tokens=True)
    return list(map(exchange, before, checkpoint.encode(responses, split_special_tokens=True)))


def token_types(exchanges: Sequence[Exchange]) -> list[tuple[int, ...]] | None:
    return [exchange.types for exchange in exchanges if exchange.types] or None
