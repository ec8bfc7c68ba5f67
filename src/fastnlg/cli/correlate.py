"""`fastnlg correlate`"""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator, Mapping

from fastnlg.analysis.agreement.correlation import STATISTICS, Correlation
from fastnlg.analysis.agreement.rated_systems import GROUPINGS, LEVELS, correlate
from fastnlg.cli.arguments import Commands, add_format_argument
from fastnlg.cli.input_options import OF_RATINGS, add_test_set_arguments, read_rated
from fastnlg.cli.metric_options import add_metric_arguments, chosen_metrics
from fastnlg.cli.output import print_records


def add_command(commands: Commands) -> None:
    summary = "measure how well metrics agree with people's ratings"
    parser = commands.add_parser("correlate", help=summary, description=summary)
    add_test_set_arguments(parser, *OF_RATINGS)
    add_metric_arguments(parser)
    add_format_argument(parser)
    parser.add_argument(
        "--level",
        choices=LEVELS,
        default="segment",
        help="Correlate the scores of segments or of whole systems (default: segment).",
    )
    parser.add_argument(
        "--group-by",
        dest="within",
        metavar="LABELS",
        help="Correlate within each 'segment' or 'system', or within each label of a column or of "
        "a file, and report the mean.",
    )
    parser.add_argument(
        "--statistic",
        choices=STATISTICS,
        action="append",
        help="Statistic to report. Repeat the option for several (default: all).",
    )
    parser.add_argument(
        "--confidence",
        type=float,
        default=0.95,
        help="Confidence level of the intervals (default: 0.95).",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    metrics = chosen_metrics(arguments)
    arguments.group_by = None if arguments.within in GROUPINGS else arguments.within
    test_set = read_rated(arguments, metrics, whole_systems=arguments.level == "system")
    results = correlate(
        test_set.systems,
        test_set.references,
        test_set.ratings,
        metrics,
        sources=test_set.sources,
        level=arguments.level,
        group_by=test_set.group_by or arguments.within,
        statistics=arguments.statistic or STATISTICS,
        confidence=arguments.confidence,
        threads=arguments.threads,
    )
    records = list(_records(results))
    if arguments.format != "table":
        print_records(records, arguments.format)
        return
    shown = [key for key in records[0] if any(record[key] is not None for record in records)]
    print_records([{key: record[key] for key in shown} for record in records], "table")
    print("\np_value: against no relation. p_vs_best: against the best metric by that statistic.")
    if "without_it" in shown:
        print("rests_on: the system whose absence moves the value most, to without_it.")
    if constant := {record["metric"]: None for record in records if record["low"] is None}:
        print(f"No correlation, since the scores are constant: {', '.join(map(str, constant))}.")
    if negated := [metric.name for metric in metrics if not metric.higher_is_better]:
        print(f"Negated, since lower is better: {', '.join(negated)}.")


def _records(results: Mapping[str, Mapping[str, Correlation]]) -> Iterator[dict[str, object]]:
    for statistic in next(iter(results.values())):
        found = {name: result[statistic] for name, result in results.items()}
        defined = [name for name in found if not math.isnan(found[name].value)]
        best = max(defined, key=lambda name: found[name].value, default="")
        for name, correlation in found.items():
            known = name in defined
            yield {
                "statistic": statistic,
                "metric": name,
                "value": correlation.value,
                "low": correlation.low if known else None,
                "high": correlation.high if known else None,
                "n": correlation.n,
                "p_value": correlation.p_value if known else None,
                "p_vs_best": correlation.p_value_against.get(best, 1.0) if known else None,
                "rests_on": correlation.most_influential,
                "without_it": correlation.without.get(correlation.most_influential),
            }
