"""`fastnlg compare`"""

from __future__ import annotations

import argparse
from collections.abc import Mapping

from fastnlg.analysis.significance.compare import Estimate, compare
from fastnlg.cli.arguments import Commands, add_format_argument
from fastnlg.cli.input_options import add_test_set_arguments, read_test_set
from fastnlg.cli.metric_options import add_metric_arguments, chosen_metrics
from fastnlg.cli.output import labelled, print_heading, print_records, print_table
from fastnlg.cli.paired_options import add_paired_arguments, paired_keywords


def add_command(commands: Commands) -> None:
    summary = "give intervals, and test each system against the first"
    parser = commands.add_parser("compare", help=summary, description=summary)
    add_test_set_arguments(parser, "--group-by")
    add_metric_arguments(parser)
    add_paired_arguments(parser)
    add_format_argument(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    metrics = chosen_metrics(arguments)
    records = []
    for number, (labels, part) in enumerate(read_test_set(arguments, metrics).split()):
        results = compare(
            part.systems, part.references, metrics, **paired_keywords(arguments, part)
        )
        if arguments.format == "table":
            print_heading(labels, number)
            _print_systems(results, arguments.confidence)
        records += [
            labelled(system, labels, "system", record_of(estimate))
            for system, estimates in results.items()
            for estimate in estimates.values()
        ]
    if arguments.format != "table":
        print_records(records, arguments.format)


def record_of(estimate: Estimate) -> dict[str, object]:
    difference_low, difference_high = estimate.difference_interval or (None, None)
    return {
        "metric": estimate.name,
        "score": estimate.score,
        "low": estimate.interval[0],
        "high": estimate.interval[1],
        "difference": estimate.difference,
        "difference_low": difference_low,
        "difference_high": difference_high,
        "p_value": estimate.p_value,
        "significant": estimate.significant,
        "signature": estimate.signature,
        "test_signature": estimate.test_signature,
    }


def _print_systems(results: Mapping[str, Mapping[str, Estimate]], confidence: float) -> None:
    baseline, first = next(iter(results.items()))
    rows = [_row(system, results[system][name]) for name in first for system in results]
    level = f"{100 * confidence:g}%"
    print_table(["metric", "system", "score", f"{level} low", "high", "difference", "p", ""], rows)
    if len(results) > 1:
        print(f"\n* differs from {baseline!r} at p <= {1 - confidence:.3g}")
    print(f"\n{next(iter(first.values())).test_signature}")
    for name, estimate in first.items():
        print(f"{name}: {estimate.signature}")


def _row(system: str, estimate: Estimate) -> list[object]:
    p_value = estimate.p_value and f"{estimate.p_value:.3g}"
    test = [estimate.difference, p_value, "*" if estimate.significant else ""]
    return [estimate.name, system, estimate.score, *estimate.interval, *test]
