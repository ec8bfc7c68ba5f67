"""`fastnlg score`"""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence

from fastnlg.cli.arguments import Commands, add_format_argument, refuse_overwriting
from fastnlg.cli.metric_options import add_metric_arguments, chosen_metrics
from fastnlg.cli.output import print_records, print_table, write_columns
from fastnlg.cli.text_files import add_test_set_arguments, input_paths, read_test_set
from fastnlg.core.scoring import Scores, score_systems


def add_command(commands: Commands) -> None:
    summary = "score systems against references"
    parser = commands.add_parser("score", help=summary, description=summary)
    add_test_set_arguments(parser)
    add_metric_arguments(parser)
    add_format_argument(parser)
    parser.add_argument(
        "--segments",
        metavar="OUT",
        help="also write each segment's scores: .csv, .json, .jsonl, or else tab-separated",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    metrics = chosen_metrics(arguments)
    if arguments.segments:
        refuse_overwriting(arguments.segments, input_paths(arguments))
    test_set = read_test_set(arguments, metrics)
    results = score_systems(
        test_set.systems,
        test_set.references,
        metrics,
        sources=test_set.sources,
        threads=arguments.threads,
    )

    if arguments.format == "table":
        _print_systems(results)
    else:
        records = [
            {"system": system, "metric": name, "score": score.score, "signature": score.signature}
            for system, scores in results.items()
            for name, score in scores.items()
        ]
        print_records(records, arguments.format)
    if arguments.segments:
        write_columns(arguments.segments, _segment_columns(results, test_set.lines))


def _print_systems(results: Mapping[str, Scores]) -> None:
    first = next(iter(results.values()))
    rows = [[system, *map(float, scores.values())] for system, scores in results.items()]
    print_table(["system", *first], rows)
    print()
    for name, score in first.items():
        print(f"{name}: {score.signature}")


def _segment_columns(
    results: Mapping[str, Scores], lines: Sequence[int]
) -> dict[str, list[object]]:
    columns: dict[str, list[object]] = {"system": [], "line": []}
    for system, scores in results.items():
        columns["system"] += [system] * len(lines)
        columns["line"] += lines
        for name, score in scores.items():
            columns.setdefault(name, []).extend(score.segments.tolist())
    return columns
