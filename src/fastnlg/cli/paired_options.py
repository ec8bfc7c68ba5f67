"""The arguments of the subcommands that test differences."""

from __future__ import annotations

import argparse
from typing import Any

from fastnlg.analysis.resampling import CORRECTIONS, TESTS
from fastnlg.cli.text_files import TestSet


def add_paired_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("significance")
    group.add_argument("--test", choices=TESTS, default="bootstrap", help="default: bootstrap")
    group.add_argument(
        "--resamples", type=int, metavar="N", help="default: 1000, or 10000 for randomization"
    )
    group.add_argument("--seed", type=int, default=0, help="default: 0")
    group.add_argument("--confidence", type=float, default=0.95, help="default: 0.95")
    group.add_argument("--correction", choices=CORRECTIONS, help="for several comparisons")
    group.add_argument(
        "--groups",
        metavar="FILE",
        help="each segment's document, one a line: resample whole documents",
    )


def paired_keywords(arguments: argparse.Namespace, test_set: TestSet) -> dict[str, Any]:
    """The keywords that `compare`, `Baseline.check` and `report` share."""
    names = ("test", "resamples", "seed", "confidence", "correction", "threads")
    settings = {name: getattr(arguments, name) for name in names}
    return {**settings, "sources": test_set.sources, "groups": test_set.groups}
