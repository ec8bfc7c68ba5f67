"""The aligned files of a test set: systems, references and source."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

from fastnlg.batch.files import check_needs
from fastnlg.cli.arguments import add_reading_arguments
from fastnlg.core.metric import Metric
from fastnlg.io.files import STANDARD_INPUT, name_of
from fastnlg.io.line_files import check_standard_input, filled_references, read_side_by_side
from fastnlg.io.shards import system_names


class TestSet(NamedTuple):
    systems: dict[str, list[str]]
    references: list[Any] | None
    sources: list[str] | None
    lines: Sequence[int]  # Each segment's line in the files, from 1.
    line_count: int  # Of each file, with any lines that were skipped.
    groups: list[str] | None = None  # Each segment's document.


def add_test_set_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "systems",
        nargs="*",
        metavar="HYP",
        help="a system's output, one segment a line (default: standard input)",
    )
    parser.add_argument(
        "-r", "--reference", action="append", default=[], metavar="REF", help="repeat for several"
    )
    parser.add_argument("-s", "--source", help="the systems' input, for metrics that read it")
    parser.add_argument(
        "--skip-empty-references",
        action="store_true",
        help="take an empty line for a missing reference, and skip segments that have none",
    )
    add_reading_arguments(parser)


def read_test_set(arguments: argparse.Namespace, metrics: Sequence[Metric]) -> TestSet:
    from fastnlg.batch.metric_state import note_metric_files

    note_metric_files(metrics)
    check_needs(metrics, arguments.reference, arguments.source, "-r", "-s")
    system_paths = arguments.systems or [STANDARD_INPUT]
    groups_path = getattr(arguments, "groups", None)
    paths = [*system_paths, *arguments.reference, *filter(None, [arguments.source, groups_path])]
    files = read_aligned(paths, arguments.encoding)
    streams = [files[path] for path in arguments.reference]
    references: list[Any] = streams[0] if len(streams) == 1 else list(zip(*streams, strict=True))
    test_set = TestSet(
        dict(zip(system_names(system_paths), map(files.__getitem__, system_paths), strict=True)),
        references or None,
        files.get(arguments.source),
        range(1, len(files[paths[0]]) + 1),
        len(files[paths[0]]),
        _labels(groups_path, files[groups_path]) if groups_path else None,
    )
    if arguments.skip_empty_references and streams:
        return _without_empty_references(test_set, streams)
    return test_set


def read_aligned(paths: Sequence[str], encoding: str) -> dict[str, list[str]]:
    """The lines of files that must have one line per segment."""
    check_standard_input(paths)
    files: dict[str, list[Any]] = {path: [] for path in paths}
    for run in read_side_by_side(paths, encoding):
        for path, texts in run.items():
            files[path] += texts.to_list()
    return files


def _labels(path: str, lines: list[str]) -> list[str]:
    labels = list(map(str.strip, lines))
    if "" in labels:
        raise ValueError(
            f"{name_of(path)}, line {labels.index('') + 1}: it is empty; give every segment the "
            "label of its document"
        )
    return labels


def _without_empty_references(test_set: TestSet, streams: list[list[str]]) -> TestSet:
    groups = filled_references(streams)
    if not any(groups):
        raise ValueError("every reference is empty; check the files given with -r")
    return TestSet(
        {name: list(compress(lines, groups)) for name, lines in test_set.systems.items()},
        list(filter(None, groups)),
        test_set.sources and list(compress(test_set.sources, groups)),
        list(compress(test_set.lines, groups)),
        test_set.line_count,
        test_set.groups and list(compress(test_set.groups, groups)),
    )
