"""`fastnlg check`"""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence

from fastnlg.analysis.regression.baseline import Baseline
from fastnlg.analysis.regression.verdicts import CheckResult
from fastnlg.base.errors import warn
from fastnlg.cli.arguments import Commands, add_format_argument
from fastnlg.cli.compare import record_of
from fastnlg.cli.input_options import add_test_set_arguments, read_test_set
from fastnlg.cli.metric_options import add_metric_arguments, chooses_metrics, chosen_metrics
from fastnlg.cli.output import print_records
from fastnlg.cli.paired_options import add_paired_arguments, paired_keywords
from fastnlg.core.metric import Metric
from fastnlg.io.test_set import TestSet

REGRESSED = 1


def add_command(commands: Commands) -> None:
    summary = (
        "exit with 1 if a system is significantly worse than a baseline, or than the first of two"
    )
    parser = commands.add_parser("check", help=summary, description=summary)
    add_test_set_arguments(parser, "--group-by")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--save", metavar="FILE", help="make this system the baseline")
    action.add_argument(
        "--baseline",
        metavar="FILE",
        help="test against it; by default with its saved metrics and settings",
    )
    parser.add_argument(
        "--tolerance",
        action="append",
        default=[],
        metavar="[METRIC=]LOSS,...",
        help="the loss to accept, on the metric's own scale (default: 0)",
    )
    add_metric_arguments(parser)
    add_paired_arguments(parser)
    add_format_argument(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    if not (
        arguments.save
        or arguments.baseline
        or arguments.systems[1:]
        or arguments.hypothesis_column[1:]
        or arguments.system_column
    ):
        raise ValueError(
            "check needs --save or --baseline, or else two systems: the old and the new"
        )
    if arguments.save is not None:
        _save(arguments)
        return 0
    if arguments.baseline is None:
        metrics = chosen_metrics(arguments)
        test_set = read_test_set(arguments, metrics)
        old, hypotheses = _systems(test_set, 2)
        baseline = _measured(old, test_set, metrics, arguments.threads)
    elif not os.path.exists(arguments.baseline):
        raise ValueError(f"there is no baseline {arguments.baseline}; make it with --save")
    else:
        baseline, asks = Baseline.load(arguments.baseline), chooses_metrics(arguments)
        metrics = baseline.metrics(
            chosen_metrics(arguments, list(baseline.scores)) if asks else None
        )
        test_set = read_test_set(arguments, metrics)
        [hypotheses] = _systems(test_set, 1)
    result = baseline.check(
        hypotheses,
        test_set.references,
        metrics,
        tolerance=_tolerances(arguments.tolerance, [metric.name for metric in metrics]),
        group_by=test_set.group_by,
        **paired_keywords(arguments, test_set),
    )
    if arguments.format == "table":
        print(result.summary(test_set.lines))
    else:
        print_records(_records(result, test_set.lines), arguments.format)
    return 0 if result.passed else REGRESSED


def _save(arguments: argparse.Namespace) -> None:
    if arguments.tolerance:
        warn("a baseline does not keep the tolerance; pass --tolerance with --baseline")
    metrics = chosen_metrics(arguments)
    test_set = read_test_set(arguments, metrics)
    baseline = _measured(_systems(test_set, 1)[0], test_set, metrics, arguments.threads)
    baseline.save(arguments.save)
    records = [{"metric": name, "baseline": score} for name, score in baseline.scores.items()]
    print_records(records, arguments.format)


def _systems(test_set: TestSet, count: int) -> list[list[str]]:
    if len(test_set.systems) != count:
        raise ValueError(
            f"there are {len(test_set.systems)} systems, but check takes one system's file with "
            "--save or --baseline, and else two; for several, use 'fastnlg compare'"
        )
    return list(test_set.systems.values())


def _measured(
    hypotheses: list[str], test_set: TestSet, metrics: Sequence[Metric], threads: int | None
) -> Baseline:
    references, sources = test_set.references, test_set.sources
    return Baseline.measure(hypotheses, references, metrics, sources=sources, threads=threads)


def _tolerances(specs: Sequence[str], names: Sequence[str]) -> dict[str, float]:
    """A bare number is for the metrics that are not named. It comes first: bleu=0,5 is a slip."""
    given: dict[str, float] = {}
    for spec in filter(None, ",".join(specs).split(",")):
        name, _, number = spec.strip().lower().rpartition("=")
        if name in given or (given and not name):
            raise ValueError(
                f"--tolerance has a stray {spec!r}; write decimals with a point, and any value for "
                "all metrics first, as in 0.01,bleu=0.5"
            )
        try:
            given[name] = float(number)
        except ValueError:
            raise ValueError(f"--tolerance is {spec!r}; pass one such as 0.5 or bleu=0.5") from None
    return {**dict.fromkeys(map(str.lower, names), given.pop("", 0.0)), **given}


def _records(result: CheckResult, lines: Sequence[int]) -> list[dict[str, object]]:
    grouped = any(verdict.group for verdict in result.verdicts.values())
    return [
        {
            **({"group": verdict.group or None} if grouped else {}),
            **record_of(verdict.now),
            "baseline": verdict.before.score,
            "tolerance": verdict.tolerance,
            "regressed": verdict.regressed,
            "worst_lines": [lines[fall.segment] for fall in verdict.falls],
        }
        for verdict in result.verdicts.values()
    ]
