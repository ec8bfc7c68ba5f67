"""`fastnlg report`"""

from __future__ import annotations

import argparse
import os
from collections.abc import Collection
from pathlib import PurePath

from fastnlg.analysis.report.page import DEFAULT_TITLE, REPORT_METRICS, report
from fastnlg.cli.arguments import Commands
from fastnlg.cli.input_options import OF_RATINGS, add_test_set_arguments, read_test_set
from fastnlg.cli.metric_options import add_metric_arguments, chosen_metrics
from fastnlg.cli.paired_options import add_paired_arguments, paired_keywords


def add_command(commands: Commands) -> None:
    summary = "write a comparison of systems as one HTML page"
    parser = commands.add_parser("report", help=summary, description=summary)
    add_test_set_arguments(parser, "--group-by", *OF_RATINGS)
    parser.add_argument(
        "-o",
        "--output",
        default="report.html",
        metavar="FILE",
        help="HTML file to write (default: report.html).",
    )
    parser.add_argument("--title", default=DEFAULT_TITLE, help="Title of the page.")
    parser.add_argument(
        "--examples",
        type=int,
        default=5,
        metavar="N",
        help="Number of best and worst segments to show, by the first metric (default: 5).",
    )
    add_metric_arguments(parser, REPORT_METRICS)
    add_paired_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    metrics = chosen_metrics(arguments, REPORT_METRICS)
    test_set = read_test_set(arguments, metrics)
    names = _short_names(test_set.systems)
    page = report(
        {names[path]: lines for path, lines in test_set.systems.items()},
        test_set.references,
        metrics,
        ratings={names[path]: values for path, values in test_set.ratings.items()} or None,
        title=arguments.title,
        examples=arguments.examples,
        lines=test_set.lines,
        group_by=test_set.group_by,
        **paired_keywords(arguments, test_set),
    )
    page.save(arguments.output)
    print(arguments.output)


def _short_names(paths: Collection[str]) -> dict[str, str]:
    """The files' names without folder or .txt, if that tells them apart."""
    names = {p: PurePath(p).name.removesuffix(".txt") if os.path.exists(p) else p for p in paths}
    return names if len(set(names.values())) == len(paths) else {path: path for path in paths}
