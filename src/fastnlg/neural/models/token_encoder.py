"""From texts to the contextual vectors of their tokens, at one layer of a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, TypeAlias

from fastnlg.base.settings import check_integer
from fastnlg.neural.engine.checkpoint import Checkpoint
from fastnlg.neural.engine.token_batches import PaddedBatch
from fastnlg.neural.engine.weights import import_torch

# A text as the model reads it: windows of ids, each with its special tokens. Empty text has none.
Windows: TypeAlias = list[list[int]]


@dataclass(frozen=True)
class TokenEncoder:
    """`layer` counts from 0, the embeddings; None is the last. `max_length` lowers the limit."""

    checkpoint: Checkpoint
    layer: int | None = None
    max_length: int | None = None

    @cached_property
    def depth(self) -> int:
        """The layer that gives the vectors."""
        layers = int(self.checkpoint.loaded.model.config.num_hidden_layers)
        if self.layer is not None:
            check_integer("layer", self.layer, 0, layers)
        return layers if self.layer is None else self.layer

    @property
    def dimensions(self) -> int:
        return int(self.checkpoint.loaded.model.config.hidden_size)

    @property
    def limit(self) -> int:
        return min(self.checkpoint.max_length, self.max_length or self.checkpoint.max_length)

    def windows(self, texts: Sequence[str]) -> list[Windows]:
        """Long text is shared out in order, and every window but the last is full."""
        before, after = self.markers
        room = self.limit - len(before) - len(after)
        return [
            [before + ids[at : at + room] + after for at in range(0, len(ids), room)]
            for ids in self.checkpoint.encode(texts)
        ]

    def encode(
        self, texts: Sequence[Windows], keep: Callable[[Any], Any], batch_size: int, threads: int
    ) -> list[list[Any]]:
        """For each window of each text, `keep` of its [tokens, dimensions] matrix."""

        def run(model: Any, batch: PaddedBatch) -> list[Any]:
            states = self._states(model, batch.inputs).float()
            return [keep(rows[:size]) for rows, size in zip(states, batch.lengths, strict=True)]

        windows = [window for text in texts for window in text]
        kept = iter(self.checkpoint.map(run, windows, batch_size=batch_size, threads=threads))
        return [list(islice(kept, len(text))) for text in texts]

    def _states(self, model: Any, inputs: dict[str, Any]) -> Any:
        body = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
        with _first_layers(body, model.config.num_hidden_layers, self.depth) as shortened:
            output = body(**inputs, output_hidden_states=not shortened, return_dict=True)
        return output.last_hidden_state if shortened else output.hidden_states[self.depth]

    @cached_property
    def markers(self) -> tuple[list[int], list[int]]:
        """The special tokens that the tokeniser puts before and after a text."""
        [bare] = self.checkpoint.encode(["a"])
        [marked] = self.checkpoint.encode(["a"], add_special_tokens=True)
        at = marked.index(bare[0])
        return marked[:at], marked[at + len(bare) :]


@contextmanager
def _first_layers(body: Any, layers: int, depth: int) -> Iterator[bool]:
    """Take the later layers out for a while, and say whether the output is now that of `depth`.

    As in bert-score, a final normalisation still applies. ALBERT and XLM have no one list to cut.
    """
    stacks = [] if depth == layers else list(_stacks(body, layers))
    if len(stacks) != 1:
        yield depth == layers
        return
    [(owner, name, stack)] = stacks
    setattr(owner, name, stack[:depth])
    try:
        yield True
    finally:
        setattr(owner, name, stack)


def _stacks(module: Any, layers: int) -> Iterator[tuple[Any, str, Any]]:
    for name, child in module.named_children():
        if not isinstance(child, import_torch().nn.ModuleList):
            yield from _stacks(child, layers)
        elif len(child) == layers:
            yield module, name, child
