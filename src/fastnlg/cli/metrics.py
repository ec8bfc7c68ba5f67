"""`fastnlg metrics`"""

from __future__ import annotations

import argparse
import inspect

from fastnlg.cli.arguments import Commands, add_format_argument
from fastnlg.cli.output import print_records
from fastnlg.core.registry import factory_of, metric_names, options_of


def add_command(commands: Commands) -> None:
    summary = "list the metrics, or describe one"
    parser = commands.add_parser("metrics", help=summary, description=summary)
    parser.add_argument("name", nargs="?", help="the metric to describe, with its options")
    add_format_argument(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    if arguments.name is None:
        print_records([_summary(name) for name in metric_names()], arguments.format)
        return
    print(inspect.getdoc(factory_of(arguments.name)()), end="\n\nOptions and defaults:\n")
    for option, parameter in options_of(arguments.name).items():
        print(f"    {option}={parameter.default!r}")


def _summary(name: str) -> dict[str, object]:
    metric = factory_of(name)()
    needs = {"references": metric.needs_references, "sources": metric.needs_sources}
    return {
        "metric": name,
        "range": "{:g} to {:g}".format(*metric.range),
        "better": "higher" if metric.higher_is_better else "lower",
        "needs": " and ".join(column for column, needed in needs.items() if needed) or "-",
        "description": str(inspect.getdoc(metric)).partition("\n")[0],
    }
