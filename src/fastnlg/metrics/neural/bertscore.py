"""BERTScore (Zhang, Kishore, Wu, Weinberger and Artzi 2020)."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from fastnlg import _native
from fastnlg.core.files import FilePath
from fastnlg.core.fixed_point import fixed_rows
from fastnlg.core.formula import Formula
from fastnlg.core.inputs import Corpus
from fastnlg.core.metric import Metric
from fastnlg.core.notices import NOTICES, Notice
from fastnlg.core.registry import register
from fastnlg.core.settings import check_flag, check_integer
from fastnlg.metrics.neural.base import strings
from fastnlg.metrics.neural.bertscore_settings import as_baseline, tuned_layer
from fastnlg.metrics.neural.encoder_metric import EncoderMetric, Flagged, Values
from fastnlg.metrics.neural.tiles import pieces
from fastnlg.models.checkpoint import Pretrained
from fastnlg.models.idf_table import IDFTable
from fastnlg.models.token_encoder import TokenEncoder, Windows
from fastnlg.models.weights import import_torch

COSINES_AT_ONCE = 2**22
COUNTED_AT_ONCE = 2**20  # Characters.

NOTICES["weightless"] = Notice(
    "have a text whose tokens all weigh nothing, which makes F1 0; with idf, that is when every "
    "reference has them, so fit the table on more references"
)


class _Tokens(NamedTuple):
    vectors: Any  # [tokens, dimensions], of unit length.
    weights: Any  # [tokens], which sum to 1.


@dataclass(frozen=True, kw_only=True)
class BERTScore(EncoderMetric):
    """F1 of matching each token with the most similar one on the other side, by a model's vectors.

    It equals the bert-score package. `parts` has "precision" and "recall"; each of the three is
    the best over a segment's references. It needs the `neural` extra.

    Args:
        model: A name on the Hugging Face hub, a folder, or a loaded model with `tokenizer`.
        layer: From 0, the embeddings. By default the authors' choice for the well-known models,
            such as 17 for roberta-large, and else the last.
        idf: True weighs tokens by their rarity in the references in hand. Or give an IDFTable, or
            the path of one.
        baseline: Rescale x to (x - b) / (1 - b): the b of (precision, recall, F1), or the path of
            one of bert-score's files of them.
        long_text: "truncate", as bert-score does but with a warning, or "split" into windows.
        add_prefix_space: Put a space before each text, as bert-score did for RoBERTa and BART
            under transformers 4. Use it to compare with figures from then.
        device: By default the accelerator, if there is one.
        batch_size: The most texts to run at once.

    >>> metric = BERTScore(model="sentence-transformers/all-MiniLM-L6-v2")
    >>> result = metric.corpus(["the boat departs at midday"], ["the ferry leaves at noon"])
    >>> round(result.score, 2), round(result.parts["recall"].score, 2)
    (0.7, 0.7)
    """

    model: Pretrained = "FacebookAI/roberta-large"
    layer: int | None = None
    idf: bool | IDFTable | FilePath = False
    baseline: FilePath | Sequence[float] | None = None
    add_prefix_space: bool = False

    _values_per_pair = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_flag("add_prefix_space", self.add_prefix_space)
        if self.layer is not None:
            check_integer("layer", self.layer, 0)
        if isinstance(self.idf, str | os.PathLike):
            object.__setattr__(self, "idf", IDFTable.load(self.idf))
        if not isinstance(self.idf, bool | IDFTable):
            raise TypeError(f"idf is of type {type(self.idf).__name__}; pass True or an IDFTable")
        if self.baseline is not None:
            object.__setattr__(self, "baseline", as_baseline(self.baseline, self._encoder.layer))

    @property
    def range(self) -> tuple[float, float]:
        floor = max(self._floors)
        return (-1 - floor) / (1 - floor), 1.0

    @property
    def needs_fitting(self) -> bool:
        return self.idf is True

    def _settings(self) -> dict[str, object]:
        spaced = self.add_prefix_space or None
        return {**super()._settings(), "layer": self._encoder.depth, "add_prefix_space": spaced}

    def _formula(self) -> Formula:
        return Formula("mean", columns=["f1", "precision", "recall"])

    @cached_property
    def _encoder(self) -> TokenEncoder:
        layer = tuned_layer(self.model) if self.layer is None else self.layer
        return TokenEncoder(self._checkpoint, layer)

    def _prepare(self, text: str) -> str:
        return " " + text if (text := text.strip()) and self.add_prefix_space else text

    def _fit(self, corpus: Corpus, threads: int) -> Metric:
        def documents(texts: list[str]) -> Iterator[Iterator[int]]:
            for piece in pieces(texts, COUNTED_AT_ONCE):
                for windows in self._windows(texts[piece], {}):
                    yield chain(*self._encoder.markers, *windows)

        vocabulary = self._checkpoint.loaded.vocabulary_digest
        return replace(self, idf=IDFTable.count(documents(strings(corpus.references)), vocabulary))

    @cached_property
    def _weights(self) -> Any:
        """By token id. [CLS] and [SEP] weigh nothing, though other tokens may match them."""
        torch, loaded = import_torch(), self._checkpoint.loaded
        if not isinstance(self.idf, IDFTable):
            weights = torch.ones(loaded.vocabulary_size)
            weights[
                list({loaded.tokenizer.cls_token_id, loaded.tokenizer.sep_token_id} - {None})
            ] = 0
            return weights
        if self.idf.vocabulary != loaded.vocabulary_digest:
            raise ValueError("the IDF table counts another tokeniser's tokens; fit it again")
        return torch.from_numpy(self.idf.weights(loaded.vocabulary_size)).float()

    def _encode(self, texts: dict[str, Windows], flagged: Flagged, threads: int) -> list[Any]:
        torch = import_torch()
        unit = torch.nn.functional.normalize
        encoded = self._encoder.encode(list(texts.values()), unit, self.batch_size, threads)
        found = []
        for text, windows in reversed(texts.items()):
            vectors = torch.cat(encoded.pop())
            weights = self._weights[torch.tensor(list(chain(*windows)))]
            if not (total := float(weights.sum())):
                flagged.setdefault("weightless", set()).add(text)
            found.append(_Tokens(vectors, weights.to(vectors.device) / (total or 1)))
        return found[::-1]

    def _compare(self, hypotheses: list[Any], references: list[Any]) -> Any:
        torch = import_torch()
        precision, recall = _coverage(hypotheses, references), _coverage(references, hypotheses).T
        product = precision * recall
        f1 = torch.where(product <= 0, 0, 2 * product / (precision + recall))
        return torch.stack([f1, precision, recall], dim=-1)

    def _rows_of(self, best: Values, corpora: Sequence[Corpus], threads: int) -> list[_native.Rows]:
        rescaled = (best - self._floors) / [1 - floor for floor in self._floors]
        return [fixed_rows(self.name, list(values.T)) for values in rescaled]

    def _pairwise(self, candidates: _native.Texts, others: _native.Texts, threads: int) -> Values:
        floor = self._floors[0]
        return (super()._pairwise(candidates, others, threads) - floor) / (1 - floor)

    @property
    def _floors(self) -> tuple[float, float, float]:
        """The baselines, in the order of the columns."""
        precision, recall, f1 = as_baseline(self.baseline or (0, 0, 0), None)
        return f1, precision, recall


def _coverage(texts: list[_Tokens], others: list[_Tokens]) -> Any:
    """[texts, others]: the weighted mean over a text's tokens of their best cosine in the other."""
    torch = import_torch()
    vectors, weights = map(torch.cat, zip(*texts, strict=True))
    targets = torch.cat([other.vectors for other in others])
    sizes = [len(other.vectors) for other in others]
    best = [
        torch.stack([cosines.amax(0) for cosines in (targets @ some.T).split(sizes)], dim=1)
        for some in vectors.split(max(1, COSINES_AT_ONCE // len(targets)))
    ]
    weighted = torch.cat(best) * weights[:, None]
    return torch.stack([own.sum(0) for own in weighted.split([len(t.vectors) for t in texts])])


register("bertscore", BERTScore)
