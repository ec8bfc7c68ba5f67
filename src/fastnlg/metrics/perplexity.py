"""Perplexity and cross-entropy. The kernel and the formulas are in cpp/metrics/perplexity.cpp."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

from fastnlg import _native
from fastnlg.base.settings import check_flag, check_number, checked
from fastnlg.core.formula import Formula
from fastnlg.core.measurement import Measurement, as_rows
from fastnlg.core.registry import register
from fastnlg.core.scorer import Scorer
from fastnlg.metrics.lm_metric import LMMetric
from fastnlg.text.inputs import Corpus, as_corpus, strings


@dataclass(frozen=True, kw_only=True)
class Perplexity(LMMetric):
    """How surprising the hypotheses are to a language model.

    Perplexity = p(w_1 .. w_N) ^ (-1 / N), over all words and end markers of the corpus. Unknown
    words count. `parts["unknown_rate"]` is their share, and `parts["known_words"]` is the
    perplexity without them. Compare only scores from one model.

    Args:
        lm: An NgramModel, the path of one, or a NeuralLM. With "references", a model is trained on
            the distinct references. The score then says how like them the hypotheses are, and it
            favours empty output.
        model: A causal model's name on the Hugging Face hub, or folder: short for
            `lm=NeuralLM(model)`.
        per: With a NeuralLM, N counts each "token", "word" or UTF-8 "byte", and no end markers.
        order: Of the model that is trained on the references; 3 by default.
        tokenize: Replaces the model's tokeniser, which is "space" for other tools' models.
        lowercase: Lower-case the text, even if the model's tokeniser does not.
        split_lines: Score each line of a text as a sentence and pool them, as cc_net does.

    >>> from fastnlg import NgramModel
    >>> lm = NgramModel.train(["low tide", "high tide"], order=2, discount_fallback=True)
    >>> round(Perplexity(lm=lm).corpus(["low tide"]).score, 2)
    1.94
    """

    split_lines: bool = checked(False, check_flag)

    range = (1.0, math.inf)

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "split_lines": self.split_lines or None}

    def formula(self) -> Formula:
        return Formula("perplexity")

    def kernel(self) -> _native.Kernel | None:
        return None if self.split_lines else super().kernel()

    def measure_corpora(self, corpora: Sequence[Corpus], threads: int) -> Iterator[Measurement]:
        if not self.split_lines:
            return super().measure_corpora(corpora, threads)
        by_line = Scorer([replace(self, split_lines=False)], threads)
        return (_pooled_lines(by_line, strings(corpus.hypotheses)) for corpus in corpora)


def _pooled_lines(by_line: Scorer, documents: list[str]) -> Measurement:
    """A document's row is the sum of its lines' rows. A line break at its end starts no line."""
    import numpy as np

    documents = list(map(str.removesuffix, documents, repeat("\n")))
    sizes = np.fromiter(map(str.count, documents, repeat("\n")), np.intp, len(documents)) + 1
    [[lines]] = by_line.measure([as_corpus("\n".join(documents).split("\n"), None, None)])
    rows = as_rows(np.add.reduceat(np.asarray(lines.rows), np.cumsum(sizes) - sizes))
    share = len(documents) / lines.segment_count
    notices = {name: math.ceil(count * share) for name, count in lines.statistics.notices.items()}
    return Measurement(rows, rows.totals(), notices)


@dataclass(frozen=True, kw_only=True)
class CrossEntropy(LMMetric):
    """The logarithm of perplexity, by default in bits per token.

    Args:
        base: Of the logarithm; `math.e` gives nats. The other options are those of Perplexity.

    >>> from fastnlg import NgramModel
    >>> lm = NgramModel.train(["low tide", "high tide"], order=2, discount_fallback=True)
    >>> round(CrossEntropy(lm=lm).sentence("low tide"), 2)
    0.96
    """

    base: float = 2.0

    range = (0.0, math.inf)
    default_name = "cross_entropy"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("base", self.base, 2)

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "base": float(self.base)}

    def formula(self) -> Formula:
        return Formula("cross_entropy", base=float(self.base))


register("perplexity", Perplexity)
register("cross_entropy", CrossEntropy)
