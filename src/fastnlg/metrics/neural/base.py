"""What the metrics that run a neural model share."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, cast

from fastnlg import _native
from fastnlg.core.inputs import Corpus
from fastnlg.core.metric import Metric
from fastnlg.core.result import Score
from fastnlg.core.settings import check_integer
from fastnlg.metrics.neural.turns import check_separator, shown_separator, turn_a_line
from fastnlg.models.checkpoint import Checkpoint, Pretrained
from fastnlg.models.token_batches import DEFAULT_BATCH_SIZE


@dataclass(frozen=True, kw_only=True)
class NeuralMetric(Metric):
    """A metric whose rows come from neural models. Making one loads nothing.

    `device` and `batch_size` move a score only by rounding, so they are neither in the signature
    nor in saved files. A subclass puts its Checkpoints in `_settings`, to name their weights.
    """

    device: str | None = field(default=None, compare=False)
    batch_size: int = field(default=DEFAULT_BATCH_SIZE, compare=False)

    takes_tokens = False
    _may_change = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("batch_size", self.batch_size, 1)

    def _settings(self) -> dict[str, object]:
        return {**super()._settings(), "device": None, "batch_size": None}

    def _check_columns(self, corpus: Corpus) -> None:
        super()._check_columns(corpus)
        if self.needs_sources:
            self._check_texts(corpus.sources)


@dataclass(frozen=True, kw_only=True)
class ContextMetric(NeuralMetric):
    """One whose model reads each hypothesis after a source, which may be a conversation."""

    turn_separator: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_separator(self.turn_separator)

    @abstractmethod
    def _read(self, corpus: Corpus, threads: int) -> tuple[_native.Rows, dict[str, int]]:
        """The rows, and how many segments got each notice."""

    def _rows(self, corpus: Corpus, threads: int) -> _native.Rows:
        return self._read(corpus, threads)[0]

    def _score(self, corpus: Corpus, threads: int, in_hand: bool) -> tuple[Score, dict[str, int]]:
        rows, notices = self._read(corpus, threads)
        return self._result(corpus, rows, rows.totals(), in_hand), notices

    def _settings(self) -> dict[str, object]:
        return {**super()._settings(), "turn_separator": shown_separator(self.turn_separator)}

    def _sources(self, corpus: Corpus) -> list[str]:
        """With a turn a line."""
        return [turn_a_line(source, self.turn_separator) for source in strings(corpus.sources)]


@dataclass(frozen=True, kw_only=True)
class CheckpointMetric(NeuralMetric):
    """A neural metric with one model. A subclass gives `model` its default, and `_auto`."""

    model: Pretrained = None
    tokenizer: Pretrained = None

    _auto: ClassVar[str] = "AutoModel"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model is not None:
            _ = self._checkpoint

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        if self.model is None:
            raise ValueError(f"{self.name} needs a model; pass model= with its name or folder")
        return Checkpoint(self.model, self._auto, tokenizer=self.tokenizer, device=self.device)

    def _settings(self) -> dict[str, object]:
        return {**super()._settings(), "model": self._checkpoint, "tokenizer": None}


def strings(texts: _native.Texts) -> list[str]:
    """A column of a corpus, for a metric that takes no Tokens."""
    return cast("list[str]", texts.to_list())
