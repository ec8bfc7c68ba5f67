"""The base of metrics that encode each text by itself, and then compare the encodings."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any, TypeAlias

from fastnlg import _native
from fastnlg.core.inputs import Corpus
from fastnlg.core.notices import NOTICES, Notice, report_notices
from fastnlg.core.result import Score
from fastnlg.core.settings import check_choice
from fastnlg.metrics.neural.base import CheckpointMetric, strings
from fastnlg.metrics.neural.tiles import Tile, encoded_tiles, pieces
from fastnlg.models.token_encoder import TokenEncoder, Windows
from fastnlg.models.weights import torch_threads

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Values: TypeAlias = "NDArray[np.float64]"
# By kind of notice, the texts that get it.
Flagged: TypeAlias = dict[str, set[str]]

# A block's characters times the model's dimensions: about 250 MB of token vectors for English.
BLOCK_VALUES = 2**28
TILE_CHARACTERS = 16_000

NOTICES["truncated"] = Notice(
    "have a text that is longer than the model can read, and its end was left out; pass "
    "long_text='split' to read all of it in consecutive windows"
)


@dataclass(frozen=True, kw_only=True)
class EncoderMetric(CheckpointMetric):
    """A segment takes the best value over its references, and empty text gets 0."""

    long_text: str = "truncate"

    _shares_work = True
    _values_per_pair = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("long_text", self.long_text, ("truncate", "split"))

    @property
    @abstractmethod
    def _encoder(self) -> TokenEncoder: ...

    @abstractmethod
    def _prepare(self, text: str) -> str:
        """What the tokeniser gets."""

    @abstractmethod
    def _encode(self, texts: dict[str, Windows], flagged: Flagged, threads: int) -> list[Any]:
        """What `_compare` needs of each text. None of them is empty."""

    @abstractmethod
    def _compare(self, hypotheses: list[Any], references: list[Any]) -> Any:
        """A tensor [hypotheses, references, values]; the first value is the score."""

    @abstractmethod
    def _rows_of(self, best: Values, corpora: Sequence[Corpus], threads: int) -> list[_native.Rows]:
        """Each corpus's rows, from the best values: [corpora, segments, values]."""

    def _rows(self, corpus: Corpus, threads: int) -> _native.Rows:
        return self._score(corpus, threads, False)[0].rows

    def _score(self, corpus: Corpus, threads: int, in_hand: bool) -> tuple[Score, dict[str, int]]:
        return self._score_together([corpus], threads, in_hand)[0]

    def _score_together(
        self, corpora: Sequence[Corpus], threads: int, in_hand: bool
    ) -> list[tuple[Score, dict[str, int]]]:
        import numpy as np

        groups = self._groups(corpora[0])
        systems = [strings(corpus.hypotheses) for corpus in corpora]
        rivals: dict[tuple[str, ...], dict[str, None]] = {}
        for group, *hypotheses in zip(groups, *systems, strict=True):
            rivals.setdefault(group, {}).update(dict.fromkeys(hypotheses))
        tiles = [tile for group, own in rivals.items() for tile in _tiles(list(own), group)]

        flagged: Flagged = {}
        matrices = self._matrices(tiles, flagged, threads)
        best: dict[tuple[str, tuple[str, ...]], Values] = {}
        for group, own in rivals.items():
            maxima = _assemble(list(own), group, matrices, self._values_per_pair).max(axis=1)
            best.update(zip(product(own, [group]), maxima, strict=True))

        keys = [list(zip(hypotheses, groups, strict=True)) for hypotheses in systems]
        tables = self._rows_of(np.array([[best[k] for k in own] for own in keys]), corpora, threads)
        results = []
        for corpus, segments, rows in zip(corpora, keys, tables, strict=True):
            notices = {
                kind: sum(not texts.isdisjoint([own, *group]) for own, group in segments)
                for kind, texts in flagged.items()
            }
            results.append((self._result(corpus, rows, rows.totals(), in_hand), notices))
        return results

    def _pairwise(self, candidates: _native.Texts, others: _native.Texts, threads: int) -> Values:
        rows, columns = strings(candidates), strings(others)
        flagged: Flagged = {}
        matrices = self._matrices(list(_tiles(rows, columns)), flagged, threads)
        scores = _assemble(rows, columns, matrices, 1)[..., 0]
        notices = {
            kind: scores.size
            - sum(text not in texts for text in rows) * sum(text not in texts for text in columns)
            for kind, texts in flagged.items()
        }
        report_notices([(self.name, notices)], scores.size, "pairs")
        return scores

    def _groups(self, corpus: Corpus) -> list[tuple[str, ...]]:
        """What each hypothesis is compared with."""
        if self.needs_sources:
            return list(zip(strings(corpus.sources)))
        references = strings(corpus.references)
        return [tuple(references[a:b]) for a, b in pairwise(corpus.reference_starts())]

    def _windows(self, texts: Sequence[str], flagged: Flagged) -> list[Windows]:
        found = self._encoder.windows(list(map(self._prepare, texts)))
        if self.long_text == "split":
            return found
        if long := {text for text, windows in zip(texts, found, strict=True) if len(windows) > 1}:
            flagged.setdefault("truncated", set()).update(long)
        return [windows[:1] for windows in found]

    def _matrices(self, tiles: list[Tile], flagged: Flagged, threads: int) -> Iterator[Values]:
        import numpy as np

        def encode(texts: list[str]) -> list[Any]:
            found = zip(texts, self._windows(texts, flagged), strict=True)
            filled = {text: windows for text, windows in found if windows}
            encodings = dict(zip(filled, self._encode(filled, flagged, threads), strict=True))
            return list(map(encodings.get, texts))

        for sides in encoded_tiles(tiles, encode, BLOCK_VALUES // self._encoder.dimensions):
            matrix = np.zeros((*map(len, sides), self._values_per_pair))
            rows, columns = ([at for at, x in enumerate(side) if x is not None] for side in sides)
            if rows and columns:
                filled = ([x for x in side if x is not None] for side in sides)
                with torch_threads(threads):
                    values = self._compare(*filled)
                matrix[np.ix_(rows, columns)] = values.cpu().numpy().clip(-1, 1)
            yield matrix


def _cuts(hypotheses: Sequence[str], references: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    return product(pieces(hypotheses, TILE_CHARACTERS), pieces(references, TILE_CHARACTERS))


def _tiles(hypotheses: Sequence[str], references: Sequence[str]) -> Iterator[Tile]:
    return (Tile(hypotheses[a], references[b]) for a, b in _cuts(hypotheses, references))


def _assemble(
    hypotheses: Sequence[str], references: Sequence[str], matrices: Iterator[Values], width: int
) -> Values:
    """The next matrices, which are those of `_tiles`, as one with the first `width` values."""
    import numpy as np

    whole = np.empty((len(hypotheses), len(references), width))
    for cut in _cuts(hypotheses, references):
        whole[cut] = next(matrices)[..., :width]
    return whole
