"""A metric fitted to people's ratings or preferences."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from fastnlg.analysis.agreement.blend_terms import Term, add_up, fit_terms
from fastnlg.analysis.agreement.summary import Agreement
from fastnlg.analysis.stored_metrics import load_metrics, store_metrics
from fastnlg.base.arrays import Mask, Values
from fastnlg.base.digests import fingerprint
from fastnlg.base.errors import warn
from fastnlg.base.settings import (
    check_choice,
    check_flag,
    check_integer,
    check_number,
    thread_count,
)
from fastnlg.core.formula import Formula
from fastnlg.core.measurement import Measurement
from fastnlg.core.metric import Metric
from fastnlg.core.partial_mean import PartialMean
from fastnlg.core.registry import Metrics, as_metrics, register
from fastnlg.core.score import Score
from fastnlg.core.scorer import Scorer
from fastnlg.core.scoring import DEFAULT_METRICS
from fastnlg.io import storage
from fastnlg.io.files import FilePath
from fastnlg.text.inputs import Column, Corpus, as_corpus

KIND = "a blend"
FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Blend(Metric):
    """A weighted sum of metrics and their parts, fitted to people's ratings or preferences.

    Make one with `fit` or `load`. A segment's score predicts its rating or, from preferences, is
    such that the difference of two scores is the log odds that the first is preferred. A corpus
    gets the mean.

    >>> hypotheses = ["the tide is low", "the tide is out", "the sea is out", "no sea", "no"]
    >>> blend = Blend.fit(hypotheses, ["the tide is low"] * 5, [5, 4, 3, 2, 1], ["chrf", "rouge1"])
    >>> blend.sentence("bring a coat", "bring a coat") > blend.sentence("a hat", "bring a coat")
    True

    Attributes:
        agreement: With the judgements that it was fitted to, by cross-validation. On fewer than
            about 40 ratings it is biased low, since each fold has its own intercept.
    """

    metrics: tuple[Metric, ...] = ()
    terms: tuple[Term, ...] = field(default=(), repr=False)
    intercept: float = 0.0
    agreement: Agreement | None = field(default=None, compare=False, repr=False)

    value_names = ("blend",)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("intercept", self.intercept, -math.inf)
        object.__setattr__(self, "metrics", tuple(self.metrics and as_metrics(self.metrics)))
        object.__setattr__(self, "terms", tuple(Term(*term).checked() for term in self.terms))
        parts = [metric.formula().native.parts for metric in self.metrics]
        for term in self.terms:
            check_integer("a term's metric", term.metric, 0, len(self.metrics) - 1)
            check_choice("a term's part", term.part, [None, *parts[term.metric]])
        for metric in self.metrics:
            if metric.needs_fitting:
                metric.require_fitted("each batch")

    @classmethod
    def fit(
        cls,
        hypotheses: Column,
        references: Column | None,
        ratings: Column | None = None,
        metrics: Metrics = DEFAULT_METRICS,
        *,
        rejected: Column | None = None,
        sources: Column | None = None,
        groups: Column | None = None,
        parts: bool = True,
        name: str = "",
        language: str | None = None,
        threads: int | None = None,
    ) -> Blend:
        """Weigh the metrics by ridge regression on ratings, or by Bradley-Terry on preferences.

        Args:
            ratings: One per hypothesis, or None or NaN where there is none. Higher is better.
            rejected: In place of ratings: for each hypothesis, an output that people liked less.
            groups: A label per hypothesis, such as its task or system. Cross-validation leaves
                out whole groups: each in turn, if there are at most 20. By default, outputs with
                the same reference are a group.
            parts: Also weigh each metric's parts, such as AM and FM, or precision and recall.
            language: The language of the text, which chooses the tokenisers, as in `score`.
        """
        import numpy as np

        from fastnlg.analysis.agreement.judgements import as_judgements

        check_flag("parts", parts)
        corpus, workers = as_corpus(hypotheses, references, sources), thread_count(threads)
        judgements = as_judgements(corpus, ratings, rejected, groups)
        ready = _on_one_scale(as_metrics(metrics, language), corpus, workers)
        features = {
            (place, part): values
            for place, measured in enumerate(judgements.measure(ready, workers))
            for part, values in measured.items()
            if parts or part is None
        }
        if (failed := np.isnan(np.sum(list(features.values()), axis=0))).any():
            judgements, kept = judgements.without(failed)
            features = {feature: values[kept] for feature, values in features.items()}
        terms, intercept = fit_terms(features, judgements, judgements.everything)
        if not any(term.weight for term in terms):
            raise ValueError(
                "every metric gives (nearly) all the outputs one score, or both of each pair, so "
                "there is nothing to weigh; check the texts, or pass other metrics"
            )

        def learn(among: Mask) -> Values:
            own_terms, own_intercept = fit_terms(features, judgements, among)
            return add_up(own_terms, np.full(len(among), own_intercept), features)

        alone = {
            metric.name: features[place, None] * (1 if metric.higher_is_better else -1)
            for place, metric in enumerate(ready)
        }
        return cls(
            name=name,
            metrics=tuple(ready),
            terms=tuple(terms),
            intercept=intercept,
            agreement=judgements.cross_validate(learn, alone),
        )

    @classmethod
    def load(cls, path: FilePath, *, metrics: Iterable[Metric] = (), name: str = "") -> Blend:
        """Read what `save` wrote.

        Args:
            path: The saved file.
            metrics: The metrics that a file cannot hold, with their saved names and settings:
                those with code of your own, and judges on a server. Without its judge a blend
                can be inspected, but it scores nothing.
            name: A name in place of the saved one.
        """
        with storage.loading(path) as stored:
            stored.expect(KIND, FORMAT_VERSION)
            values = stored.values
            return cls(
                name=name or values["name"],
                metrics=load_metrics(stored.children["metrics"], metrics),
                terms=values["terms"],
                intercept=values["intercept"],
                agreement=values["agreement"] and Agreement(**values["agreement"]),
            )

    def save(self, path: FilePath) -> None:
        """Write the weights, the metrics and their models to one file. It holds no code or URL."""
        self._refuse_empty()
        values = {
            "name": self.name,
            "terms": self.terms,
            "intercept": self.intercept,
            "agreement": self.agreement and self.agreement.as_json(),
        }
        children = {"metrics": store_metrics(self.metrics)}
        storage.save(storage.Stored(KIND, FORMAT_VERSION, values, children=children), path)

    @property
    def weights(self) -> dict[str, float]:
        """By feature, such as "amfm.fm": what one standard deviation of it adds to the score."""
        return {
            ".".join(filter(None, [self.metrics[term.metric].name, term.part])): term.weight
            for term in self.terms
        }

    @property
    def range(self) -> tuple[float, float]:
        if not self.terms:
            return -math.inf, math.inf
        ends = [[term.weight * level for level in term.levels] for term in self.terms]
        return self.intercept + sum(map(min, ends)), self.intercept + sum(map(max, ends))

    @property
    def needs_references(self) -> bool:
        return not self.metrics or any(metric.needs_references for metric in self.metrics)

    @property
    def needs_sources(self) -> bool:
        return any(metric.needs_sources for metric in self.metrics)

    @property
    def takes_tokens(self) -> bool:
        return all(metric.takes_tokens for metric in self.metrics)

    @property
    def may_change(self) -> bool:
        return any(metric.may_change for metric in self.metrics)

    def check_ready(self) -> None:
        self._refuse_empty()
        for metric in self.metrics:
            metric.check_ready()

    def _refuse_empty(self) -> None:
        if not self.terms:
            raise ValueError(
                f"{self.name} needs fitting to ratings; use Blend.fit or 'fastnlg blend', and then "
                "pass model= with the saved file (on the command line, -m blend:model=PATH)"
            )

    def settings(self) -> dict[str, object]:
        weights = fingerprint(ascii([self.intercept, *map(tuple, self.terms)]).encode())
        return {"of": [f"({metric.signature})" for metric in self.metrics], "weights": weights}

    def formula(self) -> Formula:
        """A segment fails if it does for any of the metrics, whose tallies are added up."""
        formulas = (metric.formula() for metric in self.metrics)
        if not (fallible := [found for found in formulas if isinstance(found, PartialMean)]):
            return super().formula()
        causes = [cause for formula in fallible for cause in formula.causes]
        tallies = [name for formula in fallible for name in formula.tallies]
        return PartialMean(self.value_names, causes, tallies, min(f.max_failed for f in fallible))

    def measure_corpora(self, corpora: Sequence[Corpus], threads: int) -> Iterator[Measurement]:
        return map(self._blended, Scorer(self.metrics, threads).measure(corpora))

    def _blended(self, scores: Sequence[Score]) -> Measurement:
        import numpy as np

        size, notices = scores[0].segment_count, Counter[str]()
        for score in scores:
            notices |= Counter(score.statistics.notices)
        features = {
            (place, part): (scores[place].parts[part] if part else scores[place]).segments
            for place, part, *_ in self.terms
        }
        values = add_up(self.terms, np.full(size, self.intercept), features)
        if not isinstance(formula := self.formula(), PartialMean):
            return Measurement.from_values(values, notices=notices, name=self.name)
        causes = np.full(size, "", object)
        tallies = {name: np.zeros(size, np.int64) for name in formula.tallies}
        for score in scores:
            if isinstance(own := score.statistics.formula, PartialMean):
                causes = np.where(causes == "", own.causes_of(score.kept_rows), causes)
                for name, counts in own.tallies_of(score.kept_rows).items():
                    tallies[name] += counts
        return formula.measurement(self.name, [values], causes, tallies, notices)


def _on_one_scale(metrics: list[Metric], corpus: Corpus, threads: int) -> list[Metric]:
    """Metrics that will score any later batch as they score this one."""
    for metric in metrics:
        if not metric.sums_rows:
            raise ValueError(f"{metric.name} scores a corpus as a whole; blend only other metrics")
    if unfitted := [metric.name for metric in metrics if metric.needs_fitting]:
        warn(
            f"{', '.join(unfitted)}: fitted on these references for good, so the cross-validated "
            "agreement may not carry over to others; pass a model or table fitted on other text"
        )
    return cast("list[Metric]", Scorer(metrics, threads).fitted_metrics(corpus))


def _by_name(
    *,
    model: FilePath | None = None,
    name: str = "blend",
    base_url: str | None = None,
    api_key_env: str | None = None,
    cache: FilePath | bool | None = None,
    concurrency: int | None = None,
    max_failed: float | None = None,
) -> Metric:
    """`model` is a saved Blend. The options after `name` go to its judges."""
    blend = Blend(name=name) if model is None else Blend.load(model, name=name)
    given = {
        "base_url": base_url,
        "api_key_env": api_key_env,
        "cache": cache,
        "concurrency": concurrency,
        "max_failed": max_failed,
    }
    options = {option: value for option, value in given.items() if value is not None}
    return _with_judge_options(blend, options)


def _with_judge_options(metric: Metric, options: dict[str, Any]) -> Metric:
    if isinstance(metric, Blend):
        own = tuple(_with_judge_options(inner, options) for inner in metric.metrics)
        return replace(metric, metrics=own)
    if not hasattr(metric, "base_url"):
        return metric
    unused = ("base_url", "api_key_env") if metric.base_url is None else ()  # A local judge.
    return replace(metric, **{key: value for key, value in options.items() if key not in unused})


register("blend", _by_name)
