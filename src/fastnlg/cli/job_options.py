"""The arguments and the output of the commands that stream their files."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable

from fastnlg.base.errors import printable
from fastnlg.batch.jobs import ENGINES
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="pass it through to --segments; repeat for several, or '*' for all of a table's",
    )
    parser.add_argument(
        "--checkpoint",
        metavar="FOLDER",
        help="keep finished files' results here, to resume from (default: beside the output file)",
    )
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        default="local",
        help="ray spreads the files over the cluster at RAY_ADDRESS, or else over a local one",
    )


def report_skipped(results: Iterable[Scores[Score]]) -> None:
    for system, count in {result.system: result.skipped for result in results}.items():
        if count:
            print(
                f"fastnlg: {printable(str(system))}: null rows skipped: {count:,}", file=sys.stderr
            )
