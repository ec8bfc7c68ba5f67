"""`fastnlg report`"""

from __future__ import annotations

import argparse
from collections.abc import Collection
from pathlib import PurePath

from fastnlg.analysis.report.page import DEFAULT_TITLE, REPORT_METRICS, report
from fastnlg.cli.arguments import Commands
from fastnlg.cli.metric_options import add_metric_arguments, chosen_metrics
from fastnlg.cli.paired_options import add_paired_arguments, paired_keywords
from fastnlg.cli.ratings import add_ratings_arguments, read_ratings
from fastnlg.cli.text_files import add_test_set_arguments, read_test_set


def add_command(commands: Commands) -> None:
    summary = "write a comparison of systems as one HTML page"
    parser = commands.add_parser("report", help=summary, description=summary)
    add_test_set_arguments(parser)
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
    add_ratings_arguments(parser, required=False)
    add_metric_arguments(parser, REPORT_METRICS)
    add_paired_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    metrics = chosen_metrics(arguments, REPORT_METRICS)
    test_set = read_test_set(arguments, metrics)
    ratings = read_ratings(arguments, test_set) if arguments.ratings else {}
    names = _short_names(test_set.systems)
    page = report(
        {names[path]: lines for path, lines in test_set.systems.items()},
        test_set.references,
        metrics,
        ratings={names[path]: values for path, values in ratings.items()} or None,
        title=arguments.title,
        examples=arguments.examples,
        lines=test_set.lines,
        **paired_keywords(arguments, test_set),
    )
    page.save(arguments.output)
    print(arguments.output)


def _short_names(paths: Collection[str]) -> dict[str, str]:
    """The files' names without folder or .txt, if that tells them apart."""
    names = {path: PurePath(path).name.removesuffix(".txt") for path in paths}
    return names if len(set(names.values())) == len(paths) else {path: path for path in paths}
