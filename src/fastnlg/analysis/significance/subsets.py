"""The results of parts of a test set, from the rows of the whole."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fastnlg.analysis.significance.resampling import number_groups
from fastnlg.core.measurement import as_rows
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.text.batches import rows_by_group
from fastnlg.text.inputs import Column, as_list


class Subset(NamedTuple):
    """The segments with one label: their indices, the systems' scores, and their documents."""

    label: str
    rows: Sequence[int]
    scores: Mapping[str, Mapping[str, Score]]
    documents: Sequence[int]


def subsets(
    scores: Mapping[str, Mapping[str, Score]], group_by: Column | None, documents: Sequence[int]
) -> Iterator[Subset]:
    """The whole test set under the label "", and then each group, under the same tables."""
    size = next(own.segment_count for system in scores.values() for own in system.values())
    yield Subset("", range(size), scores, documents)
    if group_by is None:
        return
    import numpy as np

    if len(labels := as_list(group_by, "group_by")) != size:
        raise ValueError(f"group_by has {len(labels)} labels; pass one for each of {size} segments")
    for label, rows in rows_by_group(labels, []):
        parts = {
            system: Scores.of(s.with_rows(as_rows(np.asarray(s.rows)[rows])) for s in own.values())
            for system, own in scores.items()
        }
        numbers = number_groups(np.asarray(documents)[rows], len(rows)) if documents else []
        shown = ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        yield Subset(shown or "''", rows.tolist(), parts, numbers)
