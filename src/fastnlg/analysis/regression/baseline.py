"""A system's statistics, kept to test later versions of it against."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from fastnlg import _native
from fastnlg.analysis.first_release import differences, metric_of, metric_then
from fastnlg.analysis.regression.verdicts import CheckResult, Tolerance, tolerances_of, verdict_of
from fastnlg.analysis.significance.compare import compare_scores, resamplable
from fastnlg.analysis.significance.pairing import resampled_units
from fastnlg.analysis.significance.resampling import PairedTest, number_groups
from fastnlg.analysis.significance.subsets import subsets
from fastnlg.analysis.stored_metrics import from_plain_settings, plain_settings, public_class
from fastnlg.base.digests import fingerprint
from fastnlg.base.errors import FormatError
from fastnlg.base.signature import format_settings
from fastnlg.base.version import __version__
from fastnlg.core.measurement import as_rows
from fastnlg.core.metric import Metric
from fastnlg.core.registry import Metrics, as_metrics, is_built_in
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.core.scoring import DEFAULT_METRICS, score_corpora
from fastnlg.core.token_metric import TokenMetric
from fastnlg.io import storage
from fastnlg.io.files import FilePath
from fastnlg.io.storage import Stored
from fastnlg.text.inputs import Column, Corpus, as_corpus

KIND, ROWS_KIND = "a baseline", "a metric's rows"
FORMAT_VERSION = 2  # Version 1 has no "metric", and relied on the defaults of release 0.1.
MOST_LOST = 0.1  # Of a baseline's scored segments, the share that may fail in a check.


@dataclass(frozen=True, eq=False, repr=False)
class Baseline:
    """Each segment's statistics, the metrics' settings and fingerprints of the test set; no text.

    >>> references = ["the ferry leaves at noon", "tickets are sold on board"] * 15
    >>> Baseline.measure(references, references, ["rouge1"]).save("baseline.fastnlg")
    >>> baseline = Baseline.load("baseline.fastnlg")
    >>> baseline.check(references, references).passed
    True
    >>> baseline.check(["the ferry leaves", "tickets are sold"] * 15, references).passed
    False
    """

    _stored: Stored

    @classmethod
    def measure(
        cls,
        hypotheses: Column,
        references: Column | None = None,
        metrics: Metrics = DEFAULT_METRICS,
        *,
        sources: Column | None = None,
        language: str | None = None,
        threads: int | None = None,
    ) -> Baseline:
        """Score a system, with the arguments of `score`."""
        chosen, corpus = (
            resamplable(metrics, language),
            as_corpus(hypotheses, references, sources),
        )
        scores = score_corpora({"": corpus}, chosen, threads)[""]
        children = {}
        for metric, score in zip(chosen, scores.values(), strict=True):
            description = {
                "name": score.name,
                "score": score.score,
                "settings": score.statistics.settings,
                "metric": plain_settings(metric),
                "options": [field.name for field in fields(metric)],
                "columns": score.statistics.formula.columns,
            }
            sections = {"rows": score.kept_rows}
            children[score.name.lower()] = Stored(ROWS_KIND, FORMAT_VERSION, description, sections)
        values = {"release": __version__, "segments": len(corpus), **_fingerprints(corpus)}
        return cls(Stored(KIND, FORMAT_VERSION, values, children=children))

    @classmethod
    def load(cls, path: FilePath) -> Baseline:
        """Read what `save` wrote, in this release or an earlier one."""
        with storage.loading(path) as stored:
            stored.expect(KIND, FORMAT_VERSION)
            stored.expect_values(segments=int, references=str | None, sources=str | None)
            children = {}
            for name, child in stored.children.items():
                child.expect(ROWS_KIND, FORMAT_VERSION)
                child.expect_values(name=str, score=float, settings=str, options=list, columns=list)
                if len(rows := _rows(child)) != stored.values["segments"]:
                    raise ValueError(f"{name} has {len(rows)} rows")
                # A copy, so that the file can be replaced while this object lives.
                children[name] = replace(child, sections={"rows": rows})
            return cls(replace(stored, children=children))

    def save(self, path: FilePath) -> None:
        """Write it to one file, which `load` and `fastnlg check --baseline` read."""
        storage.save(self._stored, path)

    @property
    def scores(self) -> dict[str, float]:
        """The saved score of each metric."""
        return {c.values["name"]: c.values["score"] for c in self._stored.children.values()}

    def __repr__(self) -> str:
        return f"<Baseline of {self._stored.values['segments']} segments: {self.scores}>"

    def check(
        self,
        hypotheses: Column,
        references: Column | None = None,
        metrics: Metrics | None = None,
        *,
        sources: Column | None = None,
        tolerance: Tolerance = 0.0,
        test: str = "auto",
        resamples: int | None = None,
        seed: int = 0,
        confidence: float = 0.95,
        correction: str | None = None,
        groups: Column | None = None,
        group_by: Column | None = None,
        threads: int | None = None,
    ) -> CheckResult:
        """Find the metrics that are now significantly worse, and by more than the tolerance.

        Args:
            metrics: By default all those of the baseline. A name stands for the metric with its
                saved settings. Pass again any that had a model, a table or a function.
            tolerance: The loss to accept, on the metric's own scale: one for all, or by name.
            group_by: A label for each segment. Each label's segments are then checked too, and
                their verdicts are named as in "bleu in news".
            test: As for `compare`; so are the arguments after it.

        Raises:
            ValueError: If the settings, references or sources are not those of the baseline.
        """
        paired = PairedTest(
            test=test, resamples=resamples, seed=seed, confidence=confidence, correction=correction
        )
        chosen = resamplable(self.metrics(metrics))
        tolerances = tolerances_of(chosen, tolerance)
        corpus = as_corpus(hypotheses, references, sources)
        self._check_test_set(corpus)
        numbers = number_groups(groups, len(corpus))
        units = len(set(numbers)) or len(corpus)
        paired.refuse_if_powerless(units, len(chosen), swapping=bool(numbers))
        saved = [self._saved(metric.name) for metric in chosen]
        now = score_corpora({"": corpus}, chosen, threads)[""]
        before = list(map(_as_score, saved, chosen, now.values()))

        systems = {"before": Scores.of(before), "now": now}
        texts, verdicts = corpus.hypotheses.to_list(), {}
        for label, rows, scores, documents in subsets(systems, group_by, numbers):
            old, new = compare_scores(scores, chosen, paired, documents, threads).values()
            for metric, allowed in zip(chosen, tolerances, strict=True):
                _refuse_if_many_lost(scores["before"][metric.name], new[metric.name])
                pair = old[metric.name], new[metric.name]
                verdict = verdict_of(metric, allowed, *pair, texts, rows, label)
                verdicts[f"{metric.name} in {label}" if label else metric.name] = verdict
                # Output that is no worse needs no test, so it passes on a test set of any size.
                if verdict.exceeds_tolerance and not label:
                    paired.refuse_if_powerless(resampled_units(verdict.now, numbers), len(chosen))
        return CheckResult(verdicts)

    def metrics(self, asked: Metrics | None = None) -> list[Metric]:
        """The metrics that were asked for, or all, with the settings that they were saved with."""
        is_one = isinstance(asked, str) or not isinstance(asked, Iterable | None)
        items: Any = list(self.scores) if asked is None else [asked] if is_one else asked
        found = as_metrics([self._named(m) if _is_bare_name(m, asked) else m for m in items])
        saved = [self._saved(metric.name) for metric in found]
        return [
            metric_then(metric, rows.values["settings"]) if rows.version == 1 else metric
            for metric, rows in zip(found, saved, strict=True)
        ]

    def _named(self, name: str) -> str | Metric:
        saved = self._saved(name).values
        kind = public_class(saved["settings"].partition("|")[0])
        if self._stored.version == 1 and isinstance(kind, type) and issubclass(kind, TokenMetric):
            with suppress(TypeError, ValueError):  # It had a model, which the caller must pass.
                return metric_of(kind, saved["name"], saved["settings"])
        if not (saved.get("metric") or is_built_in(name)):  # A file must never name a module.
            raise ValueError(
                f"the baseline's {name} is not a built-in name; pass the metrics again as they "
                "were saved, with metrics= or -m"
            )
        if not saved.get("metric"):
            return name
        try:
            return from_plain_settings(saved["metric"])
        except (LookupError, TypeError, AttributeError) as error:
            raise FormatError(f"the baseline's {name} is damaged; save a new baseline") from error

    def _check_test_set(self, corpus: Corpus) -> None:
        values = self._stored.values
        if len(corpus) != values["segments"]:
            raise ValueError(
                f"the baseline has {values['segments']} segments but there are now {len(corpus)}; "
                "pass the same test set, or save a new baseline"
            )
        # A column that one side lacks was read by none of the metrics, or they would refuse.
        for column, now in _fingerprints(corpus).items():
            if now and values[column] and now != values[column]:
                raise ValueError(
                    f"the {column} are not those that the baseline was saved with; pass the same "
                    "ones in the same order, or save a new baseline"
                )

    def _saved(self, name: str) -> Stored:
        if name.lower() not in self._stored.children:
            raise ValueError(
                f"the baseline has no {name}, only {', '.join(self.scores)}; choose from those, "
                "or save a new baseline"
            )
        return self._stored.children[name.lower()]


def _is_bare_name(item: Any, asked: object) -> bool:
    """A name that the caller gives with options, or as "module:function", is a whole metric."""
    return isinstance(item, str) and (asked is None or ":" not in item)


def _refuse_if_many_lost(before: Score, compared: Score) -> None:
    """A system that got worse may be the very reason why its judge now fails."""
    had = before.statistics.scored
    if (lost := had - compared.statistics.scored) > MOST_LOST * had:
        raise ValueError(
            f"{before.name} now fails on {lost} of the {had} segments that the baseline has scores "
            "for, which could hide a regression; mend the cause of the failures, and check again"
        )


def _fingerprints(corpus: Corpus) -> dict[str, str | None]:
    def of(*values: object) -> str | None:
        return fingerprint(json.dumps(values).encode()) if values[0] else None

    corpus = corpus.as_given()
    return {
        "references": of(corpus.references.to_list(), corpus.reference_starts()),
        "sources": of(corpus.sources.to_list()),
    }


def _rows(saved: Stored) -> _native.Rows:
    return _native.Rows(saved.sections["rows"], len(saved.values["columns"]))


def _as_score(saved: Stored, metric: Metric, now: Score) -> Score:
    """The saved rows under today's formula, once they are known to mean the same."""
    was, settings = saved.values["settings"], now.statistics.settings
    known = _without_new_options(settings, metric, saved.values)
    old, new = was.split("|"), settings.split("|")
    gone, come = ([s for s in a if s not in b] for a, b in ((old, new), (new, old)))
    if saved.version == 1:
        gone, come = differences(was, metric, known)
    if was not in (settings, known) and (gone or come or saved.version > 1):
        raise ValueError(
            f"the baseline's {metric.name} had other settings: {'|'.join(gone) or 'the defaults'} "
            f"then, {'|'.join(come) or 'the defaults'} now; pass the metric as it was, or save a "
            "new baseline"
        )
    before = now.with_rows(_with_columns(saved, now.statistics.formula.columns))
    if math.isnan(before.score):
        raise ValueError(f"the baseline's rows of {metric.name} are damaged; save a new baseline")
    return before


def _with_columns(saved: Stored, columns: list[str]) -> _native.Rows:
    """The saved rows. A later release may add columns at the end, for parts alone; they get 0."""
    import numpy as np

    had = saved.values["columns"]
    if had != columns[: len(had)]:
        raise ValueError(f"{saved.values['name']} now keeps other statistics; save a new baseline")
    return as_rows(np.pad(np.asarray(_rows(saved)), [(0, 0), (0, len(columns) - len(had))]))


def _without_new_options(settings: str, metric: Metric, saved: Mapping[str, list[str]]) -> str:
    """An option that a later release added changes nothing while it has its default."""
    new = [field for field in fields(metric) if field.name not in saved["options"]]
    defaults = {format_settings({field.name: field.default}) for field in new}
    return "|".join(item for item in settings.split("|") if item not in defaults)


def assert_no_regression(
    baseline: Baseline | FilePath,
    hypotheses: Column,
    references: Column | None = None,
    metrics: Metrics | None = None,
    **options: Any,
) -> CheckResult:
    """`Baseline.check` as one assertion, whose message names the segments that fell most.

    >>> references = ["the ferry leaves at noon", "tickets are sold on board"] * 15
    >>> Baseline.measure(references, references, ["wer"]).save("baseline.fastnlg")
    >>> assert_no_regression("baseline.fastnlg", ["the ferry"] * 30, references, tolerance=0.1)
    Traceback (most recent call last):
    AssertionError: FAILED: wer got worse...
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    if not isinstance(baseline, Baseline):
        baseline = Baseline.load(baseline)
    result = baseline.check(hypotheses, references, metrics, **options)
    if not result.passed:
        raise AssertionError(str(result))
    return result
