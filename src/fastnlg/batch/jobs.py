"""Scoring shards one after another, with their rows written out and their totals kept."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, TypeVar

from fastnlg.batch.checkpoints import Checkpoints, identities
from fastnlg.batch.columns import Batch, Group, split_batch
from fastnlg.batch.scorer import BatchScorer, Counting
from fastnlg.batch.shards import Chunk, Shard, read_ahead
from fastnlg.batch.totals import ReferenceCounts, Totals
from fastnlg.batch.writers import Columns, Writer, form_of, piece_form, writing_columns
from fastnlg.core.errors import RowError
from fastnlg.core.files import FilePath, refuse_overwriting
from fastnlg.core.inputs import Corpus
from fastnlg.core.metric import Metric
from fastnlg.core.progress import progress
from fastnlg.core.statistics import Statistics

Result = TypeVar("Result")


@dataclass(frozen=True)
class Output:
    """Where each row goes, with its labels and its scores."""

    path: FilePath

    @property
    def form(self) -> str:
        return form_of(self.path)

    def write(self, writer: Writer, labels: Columns, scores: Columns) -> None:
        writer.write(side_by_side_columns(labels, scores))


class FileScores(Mapping[str, Statistics]):
    """The results of one system, or of one group of its rows, by metric name in any letter case.

    Attributes:
        system: The file or the glob that held the hypotheses.
        group: The values of the columns that rows were grouped by.
        skipped: How many null hypotheses the system had, in all its groups.
    """

    def __init__(
        self, system: str, group: dict[str, Any], skipped: int, scores: Mapping[str, Statistics]
    ) -> None:
        self.system, self.group, self.skipped, self._scores = system, group, skipped, scores

    def __getitem__(self, name: str) -> Statistics:
        return self._scores[next((own for own in self if own.lower() == str(name).lower()), name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} = {found.score:.6g}" for name, found in self.items())
        return f"<FileScores {' '.join(map(str, [self.system, *self.group.values()]))}: {scores}>"


@dataclass(frozen=True)
class Job:
    """`options` are those of BatchScorer. All systems must have the same references."""

    shards: Sequence[Shard]
    metrics: Sequence[Metric]
    options: Mapping[str, Any]
    output: Output | None = None
    checkpoint: FilePath | None = None
    group_by: Sequence[str] = ()

    def run(self) -> list[FileScores]:
        if self.output:
            refuse_overwriting(self.output.path, chain.from_iterable(s.paths for s in self.shards))
        folder = self._checkpoint_folder()
        with ExitStack() as stack:
            writer = None
            if self.output:
                writer = stack.enter_context(writing_columns(self.output.path, self.output.form))
            fitted, reference_count = self._fit_in_hand()
            scorer = BatchScorer(fitted, segments=writer is not None, **self.options)
            if scorer.needs_counts:
                counts = sum(self._first_pass(scorer.count), ReferenceCounts())
                scorer = scorer.with_counts(counts)
            checkpoints = Checkpoints(folder, fitted, self._settings()) if folder else None
            if checkpoints:
                stack.callback(checkpoints.remove_if_empty)
            results = self._finish(
                scorer, self._score(scorer, writer, checkpoints), reference_count
            )
        if checkpoints:
            checkpoints.clear()
        return results

    def _checkpoint_folder(self) -> FilePath | None:
        if self.checkpoint or len(self.shards) == 1 or self.output is None:
            return self.checkpoint
        path = os.fspath(self.output.path)
        is_plain = not os.path.lexists(path) or (os.path.isfile(path) and not os.path.islink(path))
        return f"{path}.checkpoint" if is_plain else None

    def _settings(self) -> object:
        """What a shard's result depends on, apart from the shard and the metrics."""
        fits = any(metric.needs_fitting for metric in self.metrics)
        paths = chain.from_iterable(shard.paths for shard in self.shards) if fits else ()
        return self.output, {**self.options, "threads": None}, identities(paths)

    def _first_pass(self, read: Callable[[Batch | Corpus], Result]) -> Iterator[Result]:
        with progress("reading references") as report:
            done = 0
            for shard in (s for s in self.shards if s.system == self.shards[0].system):
                with closing(read_ahead(shard)) as chunks:
                    for chunk in chunks:
                        with _explaining(shard, chunk):
                            yield read(chunk.batch)
                        done += chunk.size
                        if report:
                            report(done)

    def _fit_in_hand(self) -> tuple[tuple[Metric, ...], int | None]:
        """Models that are fitted on the references need them all in memory."""
        unfitted = [m for m in self.metrics if m.needs_fitting and not isinstance(m, Counting)]
        if not unfitted:
            return tuple(self.metrics), None
        references: list[Any] = []
        sources: list[Any] = []
        skip_nulls = self.options.get("skip_nulls", False)
        for parts in self._first_pass(lambda batch: list(split_batch(batch, skip_nulls))):
            for _, _, corpus in parts:
                texts = corpus.references.to_list()
                references += (texts[a:b] for a, b in pairwise(corpus.reference_starts()))
                sources += corpus.sources.to_list()
        threads, counts = self.options.get("threads"), set(map(len, references))
        fitted = tuple(
            m.fitted(references, sources=sources or None, threads=threads) if m in unfitted else m
            for m in self.metrics
        )
        return fitted, counts.pop() if len(counts) == 1 else None

    def _score(
        self, scorer: BatchScorer, writer: Writer | None, checkpoints: Checkpoints | None
    ) -> dict[str, Totals]:
        by_system = {shard.system: Totals() for shard in self.shards}
        pieces, done = [], 0
        with progress("scoring") as report:

            def score(shard: Shard, writer: Writer | None) -> Totals:
                nonlocal done
                totals = Totals()
                with closing(read_ahead(shard, labelled=writer is not None)) as chunks:
                    for chunk in chunks:
                        totals += self._score_chunk(scorer, shard, chunk, writer)
                        done += chunk.size
                        if report:
                            report(done)
                return totals

            for shard in self.shards:
                if checkpoints is None:
                    by_system[shard.system] += score(shard, writer)
                    continue
                stem = checkpoints.stem(shard)
                pieces.append(f"{stem}.rows")
                if (totals := checkpoints.load(stem)) is None:
                    form = self.output and piece_form(self.output.form)
                    with writing_columns(pieces[-1], form) if form else nullcontext() as piece:
                        totals = score(shard, piece)
                    checkpoints.save(stem, totals)
                by_system[shard.system] += totals
        if writer:
            for path in pieces:
                writer.copy(path)
        return by_system

    def _score_chunk(
        self, scorer: BatchScorer, shard: Shard, chunk: Chunk, writer: Writer | None
    ) -> Totals:
        with _explaining(shard, chunk):
            totals, scores = scorer.score(chunk.batch)
        if writer and self.output:
            import numpy as np

            if totals.skipped:
                scores = {name: np.ma.array(s, mask=np.isnan(s)) for name, s in scores.items()}
            self.output.write(writer, chunk.labels, scores)
        return totals

    def _finish(
        self, scorer: BatchScorer, by_system: Mapping[str, Totals], reference_count: int | None
    ) -> list[FileScores]:
        results = []
        warned: set[str] = set()
        for system, totals in by_system.items():
            if not totals.segments:
                raise ValueError(
                    f"{system} has no rows to score: it has none, or every hypothesis is null, or "
                    "every reference is empty; check the files"
                )
            for group, scores in scorer.finish(totals, warned).items():
                for metric in self.metrics:
                    if metric.needs_fitting and not isinstance(metric, Counting):
                        scores[metric.name] = replace(
                            scores[metric.name], fitted_in_hand=True, references=reference_count
                        )
                results.append(FileScores(system, self._named(group), totals.skipped, scores))
        return results

    def _named(self, group: Group) -> dict[str, Any]:
        return dict(
            zip(self.group_by, group if isinstance(group, tuple) else [group], strict=False)
        )


def side_by_side_columns(labels: Columns, scores: Columns) -> Columns:
    if both := [name for name in scores if name in labels]:
        raise ValueError(
            f"{both[0]!r} names both a score and a column of the input; keep other columns, or "
            "rename the metric, as in -m bleu:name=new_bleu"
        )
    return {**labels, **scores}


@contextmanager
def _explaining(shard: Shard, chunk: Chunk) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise ValueError(shard.explain(error, chunk)) from None
