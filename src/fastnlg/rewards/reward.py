"""Metrics as rewards for reinforcement learning, for TRL's trainers and for tensors of ids."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fastnlg.base.arrays import Values
from fastnlg.base.errors import warn, warning_once
from fastnlg.base.settings import check_flag, check_number, thread_count
from fastnlg.core import registry
from fastnlg.rewards.term import IdBatches, RewardTerm
from fastnlg.rewards.trainer_columns import completion_texts
from fastnlg.rewards.unit_scale import UnitScale
from fastnlg.text.inputs import Column, as_list
from fastnlg.text.token_batch import TokenBatch

FLAT_COMPLETIONS = 32  # Fewer may well be the samples of a few hard prompts.


def reward(
    metric: registry.Metrics = "rougeL",
    reference_column: str = "reference",
    *,
    source_column: str | None = None,
    weights: Iterable[float] | None = None,
    bounds: tuple[float, float] | None = None,
    extract: Callable[[str], str | None] | None = None,
    keep_reasoning: bool = False,
    name: str | None = None,
    language: str | None = None,
    threads: int | None = None,
    **options: Any,
) -> Reward:
    """A metric as a reward from 0 to 1, where higher is better. docs/rewards.md has the rules.

    It scores the answer that follows any reasoning, without special tokens such as `</s>`. ROUGE
    reads signs, decimal points and symbols too, unless it is given a tokeniser.

    Args:
        metric: A name, a metric, a function, or a list of those and of rewards, for their weighted
            mean. A reward in the list keeps its own columns, bounds and reading of a completion.
        reference_column: The data set's column with each row's reference, or list of references.
        source_column: For a metric that reads a source. By default that is the prompt.
        weights: One for each item of the list; equal by default.
        bounds: The metric's scores that earn 0 and 1, with a straight line between them.
        extract: Takes the answer out of a completion's whole text, reasoning included, or returns
            None if there is none.
        keep_reasoning: Score the reasoning too, as a guard on length or repetition may need to.
        name: What a trainer logs it as. By default, the metric's.
        language: The language of the text, which chooses the tokenisers, as in `score`.
        options: Those of a metric that is given by name.

    >>> rouge = reward("rougeL", reference_column="answer")
    >>> rouge(completions=["at noon", "at one", "soon"], answer=["at noon", "at noon", None])
    [1.0, 0.5, None]
    """
    if options and not isinstance(metric, str):
        raise TypeError(f"{', '.join(options)} is no option of a reward; set it on the metric")
    if isinstance(metric, Mapping):
        raise TypeError("metric is a mapping; pass a list of metrics, and their weights=")
    several = isinstance(metric, Iterable) and not isinstance(metric, str)
    items: Sequence[Any] = as_list(metric, "metric") if several else [metric]  # type: ignore[arg-type]
    if bounds is not None and (len(items) != 1 or isinstance(items[0], Reward)):
        raise ValueError("bounds belong to one metric; make it a reward, and put that in the list")
    if not (extract is None or callable(extract)):
        raise TypeError(f"extract is {extract!r}; pass a function of a completion's text")
    check_flag("keep_reasoning", keep_reasoning)

    reading = reference_column, source_column, extract, keep_reasoning
    terms: list[RewardTerm] = []
    for item, share in zip(items, _shares(weights, len(items)), strict=True):
        if isinstance(item, Reward):
            terms += [replace(term, weight=share * term.weight) for term in item.terms]
            continue
        chosen = registry.metric(item, **options) if isinstance(item, str) else item
        scale = UnitScale.of(registry.as_metrics([chosen], language)[0], bounds)
        terms.append(RewardTerm(scale, share, *reading))
    return Reward([term for term in terms if term.weight > 0], name, threads)


class Reward:
    """What `reward` returns: a function for TRL, with methods for token ids. It pickles."""

    def __init__(self, terms: Sequence[RewardTerm], name: str | None, threads: int | None) -> None:
        thread_count(threads)
        self.__name__ = name or "+".join(term.name for term in terms)
        self.terms = tuple(terms)
        self._threads = threads
        self._warnings: set[str] = set()
        self._streaks = [_Streak(term) for term in terms]

    def __call__(self, completions: Column, **columns: Any) -> list[float | None]:
        """A reward for each completion, or None where a row has no reference or no score.

        A completion is a string or a list of chat messages. `columns` holds `prompts` and the data
        set's columns, with an item for each completion. Other keywords are ignored.
        """
        texts = completion_texts(completions)
        parts = self._parts(lambda term, threads: term.of_texts(texts, columns, threads))
        if len(parts) > 1 and callable(log_metric := columns.get("log_metric")):
            self._log_parts(parts, log_metric)
        mean = self._mean(parts)
        values: list[Any] = mean.tolist()
        if math.isnan(mean.sum()):
            return [None if math.isnan(value) else value for value in values]
        return values

    def per_sample(
        self,
        samples: TokenBatch,
        references: TokenBatch | None = None,
        *,
        sources: TokenBatch | None = None,
    ) -> Any:
        """The reward of each sample of token ids, or NaN where it has no reference.

        There may be several samples to each row of `references`: consecutive rows, as `generate`
        returns them, or [rows, count, length]. The result has the samples' shape less the length.

        >>> samples = TokenBatch([[7, 8, 2, 2], [7, 5, 6, 9]], eos_token_id=2)
        >>> reward("rouge1").per_sample(samples, TokenBatch([[7, 8, -100]])).round(2)
        array([1.  , 0.33])
        """
        ids = IdBatches(samples, references, sources).checked()
        parts = self._parts(lambda term, threads: term.of_samples(ids, threads))
        return samples.like(self._mean(parts).reshape(samples.shape[:-1]))

    def per_token(
        self,
        samples: TokenBatch,
        references: TokenBatch | None = None,
        *,
        sources: TokenBatch | None = None,
    ) -> Any:
        """What each token adds to the reward of the prefix before it, in the samples' shape.

        A sample's gains sum to its reward; padding and the end token get 0. ROUGE-N, ROUGE-L and
        BLEU take one pass. Any other metric scores every prefix anew.

        >>> samples = TokenBatch([[7, 5, 8, 2]], eos_token_id=2)
        >>> reward("rougeL").per_token(samples, TokenBatch([[7, 8]])).round(2)
        array([[ 0.67, -0.17,  0.3 ,  0.  ]])
        """
        ids = IdBatches(samples, references, sources).checked()
        parts = self._parts(lambda term, threads: term.of_tokens(ids, threads))
        return samples.like(self._mean(parts).reshape(samples.shape))

    def __repr__(self) -> str:
        terms = " + ".join(f"{term.weight:.3g} {term.name}" for term in self.terms)
        return f"<Reward {terms}>"

    def _parts(self, compute: Callable[[RewardTerm, int], Values]) -> list[Values]:
        threads = thread_count(self._threads)
        with warning_once(self._warnings):
            parts = [compute(term, threads) for term in self.terms]
            for streak, part in zip(self._streaks, parts, strict=True):
                streak.add(part if part.ndim == 1 else part.sum(axis=1).round(9))
        return parts

    def _mean(self, parts: list[Values]) -> Values:
        """NaN in any part stays: a guard alone, or a sum less its judge, is on another scale."""
        if len(parts) == 1:
            return parts[0]
        # Both sums round alike, so that parts of 1 give exactly 1.
        total, weight = 0 * parts[0], 0.0
        for term, part in zip(self.terms, parts, strict=True):
            total, weight = total + term.weight * part, weight + term.weight
        return total / weight

    def _log_parts(self, parts: list[Values], log_metric: Callable[[str, float], object]) -> None:
        import numpy as np

        seen: Counter[str] = Counter()
        for term, part in zip(self.terms, parts, strict=True):
            seen[term.name] += 1  # A trainer would average two parts under one name.
            label = term.name if seen[term.name] == 1 else f"{term.name}_{seen[term.name]}"
            if not np.isnan(part).all():
                log_metric(f"rewards/{self.__name__}/{label}", float(np.nanmean(part)))


class _Streak:
    """Warns when a term has had one value for the latter half, at least, of all that it scored."""

    def __init__(self, term: RewardTerm) -> None:
        self._term = term
        self._value: float | None = None
        self._length = self._seen = 0
        self._warned = False

    def add(self, values: Values) -> None:
        import numpy as np

        if self._warned or not len(values):
            return
        self._seen += len(values)
        value = None if math.isnan(values[0]) else float(values[0])
        if not (np.isnan(values) if value is None else values == value).all():
            self._length = 0
            return
        self._length = len(values) + (self._length if value == self._value else 0)
        self._value = value
        # Full marks on the metric's own scale are a task that is solved, or a guard at rest.
        at_best = value == 1 and not self._term.scale.bounded_by_user
        if self._length >= max(FLAT_COMPLETIONS, self._seen / 2) and not at_best:
            cure = (
                "check that the rows have references, and that the metric can score them"
                if value is None
                else "check the completions, the references, the tokeniser and any bounds, or "
                "use a metric that gives partial credit, such as chrf"
            )
            self._warned = True
            warn(
                f"the reward {self._term.name} gives no signal: its last {self._length} "
                f"completions all got {value}; {cure}"
            )


def _shares(weights: Iterable[float] | None, count: int) -> list[float]:
    given = [1.0] * count if weights is None else as_list(weights, "weights")
    if not count or len(given) != count:
        raise ValueError(
            f"there are {count} metrics and {len(given)} weights; pass at least one metric, and "
            "a weight for each"
        )
    for weight in given:
        check_number("each of weights", weight, 0)
    if not any(given):
        raise ValueError("the weights are all 0; give a metric a positive one")
    return [weight / math.fsum(given) for weight in given]
