"""A job over many shards: fitting, scoring, the output in order, and the results."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

from fastnlg.base.opened_files import note_input, refuse_input
from fastnlg.base.progress import progress
from fastnlg.base.settings import check_choice
from fastnlg.batch.scorer import BatchScorer, Counting
from fastnlg.batch.shard_scorer import Output, ShardScorer, over_chunks
from fastnlg.batch.totals import ReferenceCounts, Totals
from fastnlg.core.metric import Metric
from fastnlg.core.statistics import Statistics
from fastnlg.io.files import FilePath, name_of
from fastnlg.io.outputs import claiming, is_ordinary_file
from fastnlg.io.shards import Shard, is_stream
from fastnlg.io.writers import Writer
from fastnlg.text.batches import Group, split_batch

if TYPE_CHECKING:
    from fastnlg.batch.checkpoints import Checkpoints

ENGINES = ("local", "ray")

Result = TypeVar("Result")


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
    engine: str = "local"

    def run(self) -> list[FileScores]:
        with claiming(self.output.path if self.output else None):
            self._check()
            return self._run()

    def _run(self) -> list[FileScores]:
        fitted, reference_count = self._fit_in_hand()
        scorer = self._counted(BatchScorer(fitted, segments=bool(self.output), **self.options))
        checkpoints = self._checkpoints(fitted)
        with self._advancing("scoring") as advance, ExitStack() as stack:
            work = ShardScorer(scorer, self.output, checkpoints, advance)
            if checkpoints is None:
                writer = stack.enter_context(self._writing())
                totals = list(self._map(partial(work.score, writer=writer), self.shards))
                return self._finish(scorer, totals, reference_count)

            stack.enter_context(checkpoints.in_use())
            resumed = list(self._map(work.resume, self.shards))
            results = self._finish(scorer, [found for found, _ in resumed], reference_count)
            with self._writing() as writer:
                for _, piece in resumed:
                    if writer:
                        writer.copy(piece)
            checkpoints.clear()
        return results

    def _writing(self) -> AbstractContextManager[Writer | None]:
        return self.output.writing() if self.output else nullcontext()

    def _check(self) -> None:
        check_choice("engine", self.engine, ENGINES)
        if self.output:
            from fastnlg.batch.metric_state import note_metric_files

            for path in self._paths():
                note_input(path, "text")
            note_metric_files(self.metrics)
            refuse_input(self.output.path, "text")
        if self.engine == "local":
            return
        if pipe := next(filter(is_stream, self._paths()), None):
            raise ValueError(f"Ray's workers cannot read {name_of(pipe)}; name ordinary files")
        if self.output and not self._checkpoint_folder():
            raise ValueError("Ray's workers need a folder for their rows; pass --checkpoint")

    def _paths(self) -> Iterator[str]:
        return chain.from_iterable(shard.paths for shard in self.shards)

    def _first_system(self) -> list[Shard]:
        return [shard for shard in self.shards if shard.system == self.shards[0].system]

    def _map(self, work: Callable[[Shard], Result], shards: Sequence[Shard]) -> Iterator[Result]:
        if self.engine == "local":
            return map(work, shards)
        from fastnlg.batch.ray import map_files

        return map_files(partial(_in_folder, os.getcwd(), work), shards)

    @contextmanager
    def _advancing(self, label: str) -> Iterator[Callable[[int], object] | None]:
        done = 0
        with progress(label) as report:

            def advance(rows: int) -> None:
                nonlocal done
                done += rows
                if report:
                    report(done)

            yield advance if self.engine == "local" else None

    def _checkpoint_folder(self) -> FilePath | None:
        is_direct = len(self.shards) == 1 and self.engine == "local"
        if self.checkpoint or is_direct or self.output is None:
            return self.checkpoint
        path = os.fspath(self.output.path)
        return f"{path}.checkpoint" if is_ordinary_file(path) else None

    def _checkpoints(self, fitted: Sequence[Metric]) -> Checkpoints | None:
        if (folder := self._checkpoint_folder()) is None:
            return None
        from fastnlg.batch.checkpoints import Checkpoints, identities

        # What is fitted on the references makes each shard's result depend on all the others.
        fits = any(metric.needs_fitting for metric in self.metrics)
        shared = identities(self._paths()) if fits else None
        return Checkpoints(folder, fitted, (self.output, {**self.options, "threads": None}, shared))

    def _counted(self, scorer: BatchScorer) -> BatchScorer:
        if self.engine == "ray":
            scorer = replace(scorer, threads=scorer.threads or 1)
        if not scorer.needs_counts:
            return scorer
        with self._advancing("counting") as advance:
            counts = self._map(ShardScorer(scorer, advance=advance).count, self._first_system())
            return scorer.with_counts(sum(counts, ReferenceCounts()))

    def _fit_in_hand(self) -> tuple[tuple[Metric, ...], int | None]:
        """Models that are fitted on the references need them all in memory."""
        if not any(map(_fits_a_model, self.metrics)):
            return tuple(self.metrics), None
        references: list[Any] = []
        sources: list[Any] = []
        skip_nulls = self.options.get("skip_nulls", False)
        for shard in self._first_system():
            for _, parts in over_chunks(lambda b: list(split_batch(b, skip_nulls)), shard, None):
                for _, _, corpus in parts:
                    texts = corpus.references.to_list()
                    references += (texts[a:b] for a, b in pairwise(corpus.reference_starts()))
                    sources += corpus.sources.to_list()
        threads, counts = self.options.get("threads"), set(map(len, references))
        fitted = tuple(
            m.fitted(references, sources=sources or None, threads=threads)
            if _fits_a_model(m)
            else m
            for m in self.metrics
        )
        return fitted, counts.pop() if len(counts) == 1 else None

    def _finish(
        self, scorer: BatchScorer, by_shard: Sequence[Totals], reference_count: int | None
    ) -> list[FileScores]:
        by_system = {shard.system: Totals() for shard in self.shards}
        for shard, totals in zip(self.shards, by_shard, strict=True):
            by_system[shard.system] += totals
        results = []
        warned: set[str] = set()
        for system, totals in by_system.items():
            if not totals.segments:
                raise ValueError(
                    f"{system} has no rows to score: it has none, or every hypothesis is null, or "
                    "every reference is empty; check the files"
                )
            self._refuse_unscored(system, totals)
            for group, scores in scorer.finish(totals, warned).items():
                for metric in filter(_fits_a_model, self.metrics):
                    scores[metric.name] = replace(
                        scores[metric.name], fitted_in_hand=True, references=reference_count
                    )
                results.append(FileScores(system, self._named(group), totals.skipped, scores))
        return results

    def _refuse_unscored(self, system: str, totals: Totals) -> None:
        for group, statistics in totals.statistics.items():
            try:
                _ = [found.score for found in statistics if found.failures]
            except ValueError as error:
                place = "".join(f", {k} {v!r}" for k, v in self._named(group).items())
                raise ValueError(f"{system}{place}: {error}; mend that, or leave it out") from None

    def _named(self, group: Group) -> dict[str, Any]:
        return dict(
            zip(self.group_by, group if isinstance(group, tuple) else [group], strict=False)
        )


def _fits_a_model(metric: Metric) -> bool:
    return metric.needs_fitting and not isinstance(metric, Counting)


def _in_folder(folder: str, work: Callable[[Shard], Result], shard: Shard) -> Result:
    """On a worker, relative paths must mean what they did where the job was started."""
    own = os.getcwd()
    os.chdir(folder if os.path.isdir(folder) else own)
    try:
        return work(shard)
    finally:
        os.chdir(own)
