"""`fastnlg score`"""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from fastnlg.batch.files import score_files
from fastnlg.cli.arguments import Commands, add_format_argument
from fastnlg.cli.input_options import add_test_set_arguments, reading_keywords
from fastnlg.cli.job_options import add_job_arguments, report_skipped
from fastnlg.cli.metric_options import add_metric_arguments, chosen_metrics
from fastnlg.cli.output import labelled, print_records
from fastnlg.core.metric import Metric
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.io.files import STANDARD_INPUT


def add_command(commands: Commands) -> None:
    summary = "score systems against references"
    parser = commands.add_parser("score", help=summary, description=summary)
    add_metric_arguments(parser)
    add_file_arguments(parser)
    parser.set_defaults(run=run)


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """What to read and to write, as `score_arguments` takes it."""
    add_test_set_arguments(parser, "--group-by")
    add_format_argument(parser)
    parser.add_argument(
        "--segments",
        metavar="OUT",
        help="also write each segment's scores to OUT: .parquet, .csv, .json, .jsonl, or else TSV; "
        "- is standard output",
    )
    add_job_arguments(parser)


def score_arguments(
    arguments: argparse.Namespace, metrics: Sequence[Metric], parts: bool = False
) -> list[Scores[Score]]:
    results = score_files(
        arguments.systems or STANDARD_INPUT,
        metrics=metrics,
        segments=arguments.segments,
        parts=parts,
        checkpoint=arguments.checkpoint,
        engine=arguments.engine,
        threads=arguments.threads,
        **reading_keywords(arguments),
    )
    report_skipped(results)
    return results


def run(arguments: argparse.Namespace) -> None:
    results = score_arguments(arguments, chosen_metrics(arguments))
    if arguments.format == "table":
        _print_systems(results)
        return
    records = [
        labelled(
            result.system,
            result.group,
            "system",
            {"metric": name, "score": s.score, "signature": s.signature},
        )
        for result in results
        for name, s in result.items()
    ]
    print_records(records, arguments.format)


def _print_systems(results: Sequence[Scores[Score]]) -> None:
    rows = [
        labelled(r.system, r.group, "system", {name: s.score for name, s in r.items()})
        for r in results
    ]
    print_records(rows, "table")
    print()
    for name in results[0]:
        for signature in dict.fromkeys(result[name].signature for result in results):
            print(f"{name}: {signature}")
