"""One pass over a corpus for many metrics, in which the kernels share their tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import count, product, zip_longest
from typing import TYPE_CHECKING, Any, cast

from fastnlg import _native
from fastnlg.base.progress import progress
from fastnlg.core.result import Score
from fastnlg.text.inputs import Corpus
from fastnlg.text.notices import report_notices

if TYPE_CHECKING:
    from fastnlg.core.metric import KernelMetric, Metric


class SharedPass:
    """Metrics that have their models, planned once so that the kernels among them share tokens."""

    def __init__(self, metrics: Sequence[Metric], in_hand: Sequence[bool] = ()) -> None:
        self._metrics = list(zip_longest(metrics, in_hand))
        kernels = [cast("KernelMetric", m)._kernel() for m in metrics if m._has_kernel]
        self._plan = _native.Plan(kernels)

    def measure(
        self, corpus: Corpus, threads: int, report: Callable[[int], object] | None = None
    ) -> Iterator[tuple[Score, dict[str, int]]]:
        """Each metric's result, and how many segments got each notice."""
        measured: dict[bool, list[Any]] = {}  # Without blank references, and with them.
        places = count()
        for metric, in_hand in self._metrics:
            view = metric._view(corpus)
            if metric._has_kernel:
                key = view is corpus
                if key not in measured:
                    measured[key] = self._plan.measure(view, threads, report)
                rows, totals, notices = measured[key][next(places)]
                result = metric._result(view, rows, totals, bool(in_hand))
            else:
                result, notices = metric._score(view, threads, bool(in_hand))
            if metric._refuses_undecoded and (found := _count_undecoded(corpus, metric)):
                notices = {**notices, "undecoded": found}
            yield result, notices


def _count_undecoded(corpus: Corpus, metric: Metric) -> int:
    """About how many segments have subword pieces or special tokens, on the side that has more."""
    found, references = corpus.hypotheses.estimate_undecoded(), corpus.references
    if metric.needs_references and references:
        return max(found, references.estimate_undecoded() * len(corpus) // len(references))
    return found


def evaluate(
    metrics: Sequence[Metric], corpora: Sequence[Corpus], threads: int
) -> list[list[Score]]:
    """Each corpus's scores. The corpora share their references, so any fitting is done once."""
    for metric, corpus in product(metrics, corpora):
        metric._check_columns(corpus)
    ready = [m._fit(m._view(corpora[0]), threads) if m.needs_fitting else m for m in metrics]
    pairs = [(m, given.needs_fitting) for m, given in zip(ready, metrics, strict=True)]
    apart = [(m, in_hand) for m, in_hand in pairs if not m._shares_work]
    shared = SharedPass([m for m, _ in apart], [in_hand for _, in_hand in apart])
    together = [
        iter(m._score_together([*map(m._view, corpora)], threads, in_hand))
        if m._shares_work
        else None
        for m, in_hand in pairs
    ]

    results: list[list[Score]] = []
    notices: list[tuple[str, dict[str, int]]] = []
    for corpus in corpora:
        with progress("scoring", len(corpus)) as report:
            others = shared.measure(corpus, threads, report)
            measured = [next(own or others) for own in together]
        results.append([result for result, _ in measured])
        notices += [(result.name, counts) for result, counts in measured]
    report_notices(notices, len(corpora[0]))
    return results
