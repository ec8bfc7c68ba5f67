"""The aligned files of a test set: systems, references and source."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

from fastnlg.cli.arguments import add_reading_arguments
from fastnlg.core.files import STANDARD_INPUT, name_of, read_lines
from fastnlg.core.metric import Metric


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


def input_paths(arguments: argparse.Namespace) -> list[str]:
    """The files of the test set, the systems' first."""
    others = filter(None, [arguments.source, getattr(arguments, "groups", None)])
    return [*(arguments.systems or [STANDARD_INPUT]), *arguments.reference, *others]


def read_test_set(arguments: argparse.Namespace, metrics: Sequence[Metric]) -> TestSet:
    for metric in metrics:
        if metric.needs_references and not arguments.reference:
            unless = ", or give it a fitted model" if metric.needs_fitting else ""
            raise ValueError(f"{metric.name} needs references; pass them with -r{unless}")
        if metric.needs_sources and not arguments.source:
            raise ValueError(f"{metric.name} needs the source text; pass it with -s")

    system_paths = arguments.systems or [STANDARD_INPUT]
    groups_path = getattr(arguments, "groups", None)
    paths = input_paths(arguments)
    files = read_aligned(paths, arguments.encoding)
    streams = [files[path] for path in arguments.reference]
    references: list[Any] = streams[0] if len(streams) == 1 else list(zip(*streams, strict=True))
    test_set = TestSet(
        dict(zip(_system_names(system_paths), map(files.__getitem__, system_paths), strict=True)),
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
    if paths.count(STANDARD_INPUT) > 1:
        raise ValueError("standard input can be read only once; give a file for the others")
    if STANDARD_INPUT in paths and os.isatty(0):
        raise ValueError("there is no input; name a file, or pipe the text in")
    files = {path: read_lines(path, encoding) for path in dict.fromkeys(paths)}
    for path, lines in files.items():
        if not lines:
            raise ValueError(f"{name_of(path)} is empty; it needs one segment a line")
    _check_lengths(files)
    return files


def _system_names(paths: Sequence[str]) -> list[str]:
    """A file that is given again, as in a test of a system against itself, gets a number."""
    names = ["stdin" if path == STANDARD_INPUT else path for path in paths]
    repeats = [names[:index].count(name) for index, name in enumerate(names)]
    return [f"{name} ({n + 1})" if n else name for name, n in zip(names, repeats, strict=True)]


def _labels(path: str, lines: list[str]) -> list[str]:
    labels = list(map(str.strip, lines))
    if "" in labels:
        raise ValueError(
            f"{name_of(path)}, line {labels.index('') + 1}: it is empty; give every segment the "
            "label of its document"
        )
    return labels


def _check_lengths(files: Mapping[str, list[str]]) -> None:
    short = min(files, key=lambda path: len(files[path]))
    long = max(files, key=lambda path: len(files[path]))
    if extra := files[long][len(files[short]) :]:
        cure = (
            "every file needs one line per segment, with no title or blank lines added"
            if any(map(str.strip, extra))
            else f"remove the empty lines from line {len(files[short]) + 1} of {name_of(long)}"
        )
        raise ValueError(
            f"{name_of(long)} has {len(files[long])} lines but {name_of(short)} has "
            f"{len(files[short])}; {cure}"
        )


def _without_empty_references(test_set: TestSet, streams: list[list[str]]) -> TestSet:
    groups = [list(filter(str.strip, group)) for group in zip(*streams, strict=True)]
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
