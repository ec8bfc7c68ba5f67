"""Minimum-Bayes-risk selection: from each list, the candidate that agrees most with the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from operator import getitem
from typing import TYPE_CHECKING, Any

from fastnlg import _native
from fastnlg.base.arrays import Values
from fastnlg.base.settings import thread_count
from fastnlg.core.metric import Metric
from fastnlg.core.registry import as_metrics
from fastnlg.text.inputs import Column, Tokens, as_list, as_texts
from fastnlg.text.notices import report_notices

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Selection:
    """For each list: the chosen candidate, its index, and every candidate's expected score."""

    texts: list[Any]
    indices: NDArray[np.intp]
    expected_scores: list[Values]


def select_mbr(
    candidates: Column,
    metric: str | Metric = "chrf",
    *,
    references: Column | None = None,
    language: str | None = None,
    threads: int | None = None,
) -> Selection:
    """Choose from each list the candidate with the best mean score against its references.

    Args:
        candidates: One list of texts per input. The lists may differ in length.
        metric: Any that compares two texts. For an error rate the lowest mean is the best.
        references: One list of pseudo-references per input. By default these are the candidates,
            each of which then also counts as its own reference. Ties go to the first candidate.
        language: The language of the text, such as "ja", which chooses the tokeniser.

    >>> select_mbr([["a ship departs", "the ferry leaves", "the ferry left"]]).texts
    ['the ferry leaves']
    """
    import numpy as np

    [chosen] = as_metrics([metric], language)
    rows = _Lists(candidates, "candidates")
    columns = rows if references is None else _Lists(references, "references")
    if len(columns.lists) != len(rows.lists):
        raise ValueError(
            f"there are {len(rows.lists)} lists of candidates but {len(columns.lists)} of "
            "references; pass one of each per input"
        )
    chosen.check_pairs(rows.texts, columns.texts)
    means = _expected_scores(chosen, rows, columns, thread_count(threads))

    list_numbers = np.repeat(np.arange(len(rows.lists)), np.diff(rows.starts))
    ranking = np.lexsort((-means if chosen.higher_is_better else means, list_numbers))
    indices = ranking[rows.starts[:-1]] - rows.starts[:-1]
    texts = list(map(getitem, rows.lists, indices.tolist()))
    return Selection(texts, indices, np.split(means, rows.starts[1:-1]))


class _Lists:
    """Lists of texts, and the same as one column with the start of each list."""

    def __init__(self, column: Column, name: str) -> None:
        import numpy as np

        self.lists: Sequence[Any] = as_list(column, name)
        if not self.lists:
            raise ValueError(f"{name} is empty; pass at least one list of texts")
        if any(map(isinstance, self.lists, repeat(str))):
            raise TypeError(f"{name} holds strings; pass one list of texts per input")
        self.lists = list(map(as_list, self.lists, repeat(f"an item of {name}")))
        sizes = list(map(len, self.lists))
        if 0 in sizes:
            raise ValueError(f"{name}[{sizes.index(0)}] is empty; every list needs a text")
        tokenized = isinstance(column, Tokens) or all(map(isinstance, self.lists, repeat(Tokens)))
        self.wrap = Tokens if tokenized else list
        self.starts = np.cumsum([0, *sizes], dtype=np.int64)
        self.texts: _native.Texts = as_texts(
            self.wrap(chain.from_iterable(self.lists)), f"the flattened {name}"
        )


def _expected_scores(metric: Metric, rows: _Lists, columns: _Lists, threads: int) -> Values:
    import numpy as np

    if (scorer := metric.pair_scorer()) is None:
        pairs = zip(map(rows.wrap, rows.lists), map(columns.wrap, columns.lists), strict=True)
        return np.concatenate(
            [metric.pairwise(*pair, threads=threads).mean(axis=1) for pair in pairs]
        )

    means = np.empty(len(rows.texts))
    notices = scorer.means(
        rows.texts, rows.starts.data, columns.texts, columns.starts.data, means.data, threads
    )
    pair_count = int(np.diff(rows.starts) @ np.diff(columns.starts))
    report_notices([(metric.name, notices)], pair_count, "pairs")
    return means
