"""Arguments of the commands that stream tables."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Mapping

from fastnlg.base.errors import printable
from fastnlg.batch.jobs import ENGINES
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.io.shards import TABLE_FORMATS


def add_table_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """The group is returned for the command's own columns."""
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
    group = parser.add_argument_group("tables: Parquet, JSON Lines, CSV and TSV")
    group.add_argument(
        "--group-by", action="append", default=[], metavar="COLUMN", help="repeat for several"
    )
    group.add_argument("--skip-nulls", action="store_true", help="skip and count null texts")
    group.add_argument("--input-format", choices=TABLE_FORMATS, help="default: by the suffix")
    group.add_argument(
        "--no-quotes",
        dest="quotes",
        action="store_false",
        help="quotation marks in CSV or TSV are plain text",
    )
    return group


def report_skipped(results: Iterable[Scores[Score]]) -> None:
    for system, count in {result.system: result.skipped for result in results}.items():
        if count:
            print(
                f"fastnlg: {printable(str(system))}: null rows skipped: {count:,}", file=sys.stderr
            )


def labelled(result: Scores[Score], label: str, values: Mapping[str, object]) -> dict[str, object]:
    """The values after the system's name, which a group of that label replaces, and the group."""
    group = {f"group {k}" if k in values else k: value for k, value in result.group.items()}
    return {label: result.system, **group, **values}
