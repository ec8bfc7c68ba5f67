"""The rows of one segment, for drop-ins that are called in a loop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

from fastnlg import _native
from fastnlg.core.token_metric import TokenMetric
from fastnlg.text.inputs import Tokens, as_corpus
from fastnlg.text.notices import report_notices


class SegmentCounter:
    """Runs metrics' kernels on one segment at a time, sharing tokens between them.

    Args:
        warn_once: Give each kind of warning once in this object's life. That suits a scorer that
            the user made, and not one that a function keeps between calls.
    """

    def __init__(self, metrics: Sequence[TokenMetric], *, warn_once: bool) -> None:
        self._metrics = metrics
        self._warn_once = warn_once
        self._warned: set[str] = set()
        kernels = [cast(_native.Kernel, metric.kernel()) for metric in metrics]
        self._short = _native.SegmentCounter(kernels).count
        self._plan = _native.Plan(kernels)

    def __getstate__(self) -> tuple[Sequence[TokenMetric], bool]:
        return self._metrics, self._warn_once

    def __setstate__(self, state: tuple[Sequence[TokenMetric], bool]) -> None:
        SegmentCounter.__init__(self, state[0], warn_once=state[1])

    def count(
        self, hypothesis: Any, references: Any, tokenized: bool = False
    ) -> Sequence[tuple[int, ...]]:
        """A row per metric. With `tokenized`, each text is a list of tokens, and `references` a
        list of such lists."""
        rows, notices = self._short(hypothesis, references, tokenized) or self._count_any(
            hypothesis, references, tokenized
        )
        if notices:
            self.report(notices)
        return rows

    def measure(
        self, hypothesis: Any, references: Any
    ) -> tuple[Sequence[tuple[int, ...]], dict[str, int]]:
        """The rows of untokenised texts, and the notices that `count` would report."""
        return self._short(hypothesis, references, False) or self._count_any(
            hypothesis, references, False
        )

    def report(self, notices: dict[str, int]) -> None:
        if new := {kind: 1 for kind in notices if kind not in self._warned}:
            report_notices([(", ".join(metric.name for metric in self._metrics), new)], 1)
            if self._warn_once:
                self._warned.update(new)

    def count_if_plain(self, tokens: Any, references: Any) -> Sequence[tuple[int, ...]] | None:
        """The rows, if all texts are short lists of strings and none is worth a warning."""
        found = self._short(tokens, references, True)
        return found[0] if found and not found[1] else None

    def _count_any(
        self, hypothesis: Any, references: Any, tokenized: bool
    ) -> tuple[Sequence[tuple[int, ...]], dict[str, int]]:
        if tokenized:
            hypothesis, references = Tokens(hypothesis), list(map(Tokens, references))
        corpus = as_corpus([hypothesis], [references], None).as_given()
        found = self._plan.measure(corpus, 1, None)
        notices = {kind: 1 for _, _, counts in found for kind in counts}
        return [totals for _, totals, _ in found], notices
