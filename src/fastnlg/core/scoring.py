"""Many metrics in one pass over the text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias, TypeVar

from fastnlg.base.settings import thread_count
from fastnlg.core.metric import Metric
from fastnlg.core.registry import as_metrics
from fastnlg.core.result import Score
from fastnlg.core.shared_pass import evaluate
from fastnlg.text.inputs import Column, Corpus, as_corpus, as_texts, checked_for_tokens

DEFAULT_METRICS = ("bleu", "rouge1", "rouge2", "rougeL")

Result = TypeVar("Result", bound=Score, covariant=True)


class ByName(Mapping[str, Result]):
    """Scores by metric name, in the order asked for. Look-up ignores letter case."""

    def __init__(self, scores: Iterable[Result]) -> None:
        self._scores = {score.name.lower(): score for score in scores}

    def __getitem__(self, name: str) -> Result:
        if not isinstance(name, str) or name.lower() not in self._scores:
            raise KeyError(name)
        return self._scores[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return (score.name for score in self._scores.values())

    def __len__(self) -> int:
        return len(self._scores)

    def __repr__(self) -> str:
        return repr(dict(self))


Scores: TypeAlias = ByName[Score]


def score(
    hypotheses: Column,
    references: Column | None = None,
    metrics: str | Metric | Iterable[str | Metric] = DEFAULT_METRICS,
    *,
    sources: Column | None = None,
    language: str | None = None,
    threads: int | None = None,
) -> Scores:
    """Score one system with several metrics, tokenising each text once per tokeniser.

    Args:
        hypotheses: One text per segment.
        references: For each segment, one text or a list of texts. None in a list is skipped.
        metrics: Names, or metric objects for other than the default settings.
        sources: One text per segment, for the metrics that read the input.
        language: The language of the text, such as "ja" or "en-ja", which chooses the tokenisers.
        threads: By default, as many as the process has CPUs.

    >>> score(["the ferry leaves at noon"], ["the ferry leaves at one"], ["bleu", "rougeL"])
    {'bleu': <Score bleu = 66.874>, 'rougeL': <Score rougeL = 0.8>}
    """
    corpora = as_corpora({"": hypotheses}, references, sources)
    return score_corpora(corpora, as_metrics(metrics, language), threads)[""]


def score_systems(
    systems: Mapping[str, Column],
    references: Column | None = None,
    metrics: str | Metric | Iterable[str | Metric] = DEFAULT_METRICS,
    *,
    sources: Column | None = None,
    language: str | None = None,
    threads: int | None = None,
) -> dict[str, Scores]:
    """`score` for each named system. What must be fitted on the references is fitted once.

    >>> score_systems({"old": ["low tide"], "new": ["high tide"]}, ["high tide"], "rouge1")
    {'old': {'rouge1': <Score rouge1 = 0.5>}, 'new': {'rouge1': <Score rouge1 = 1>}}
    """
    chosen = as_metrics(metrics, language)
    return score_corpora(as_corpora(systems, references, sources), chosen, threads)


def as_corpora(
    systems: Mapping[str, Column], references: Column | None, sources: Column | None
) -> dict[str, Corpus]:
    """A corpus per system. They share one copy of the references and the sources."""
    if not isinstance(systems, Mapping):
        raise TypeError("systems is not a mapping; pass {name: hypotheses} for each system")
    if not systems:
        raise ValueError("there are no systems; pass {name: hypotheses} for at least one")

    first, *others = systems
    corpora = [as_corpus(systems[first], references, sources)]
    for name in others:
        hypotheses = as_texts(systems[name], f"systems[{name!r}]")
        if len(hypotheses) != len(corpora[0]):
            raise ValueError(
                f"system {name!r} has {len(hypotheses)} hypotheses but {first!r} has "
                f"{len(corpora[0])}; pass one per segment for every system"
            )
        corpora.append(checked_for_tokens(corpora[0].with_hypotheses(hypotheses)))
    return dict(zip(systems, corpora, strict=True))


def score_corpora(
    corpora: Mapping[str, Corpus], metrics: Sequence[Metric], threads: int | None
) -> dict[str, Scores]:
    results = evaluate(metrics, list(corpora.values()), thread_count(threads))
    for scores in results:
        for metric, result in zip(metrics, scores, strict=True):
            metric._review(result)
    return dict(zip(corpora, map(ByName, results), strict=True))
