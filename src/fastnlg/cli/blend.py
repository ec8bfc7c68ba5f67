"""`fastnlg blend`"""

from __future__ import annotations

import argparse

from fastnlg.analysis.agreement.blend import Blend
from fastnlg.analysis.agreement.rated_systems import GROUPINGS
from fastnlg.base.errors import warn
from fastnlg.cli.arguments import Commands
from fastnlg.cli.input_options import OF_RATINGS, add_test_set_arguments, read_rated
from fastnlg.cli.metric_options import add_metric_arguments, chosen_metrics
from fastnlg.cli.output import print_table

FEW_RATINGS = 40


def add_command(commands: Commands) -> None:
    summary = "fit a metric to people's ratings, for '-m blend:model=MODEL'"
    parser = commands.add_parser("blend", help=summary, description=summary)
    add_test_set_arguments(parser, *OF_RATINGS)
    add_metric_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL")
    parser.add_argument(
        "--group-by",
        dest="within",
        choices=GROUPINGS,
        default="segment",
        help="what cross-validation leaves out whole (default: segment)",
    )
    parser.add_argument("--no-parts", action="store_true", help="weigh only the metrics' scores")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    metrics = chosen_metrics(arguments)
    test_set = read_rated(arguments, metrics)
    ratings = test_set.ratings
    rated = [
        (system, segment)
        for system, own in ratings.items()
        for segment, rating in enumerate(own)
        if rating is not None
    ]
    if not rated:
        raise ValueError("only skipped segments have ratings; check the references")
    references, sources = test_set.references, test_set.sources
    blend = Blend.fit(
        [test_set.systems[system][segment] for system, segment in rated],
        references and [references[segment] for _, segment in rated],
        [ratings[system][segment] for system, segment in rated],
        metrics,
        sources=sources and [sources[segment] for _, segment in rated],
        groups=[system if arguments.within == "system" else at for system, at in rated],
        parts=not arguments.no_parts,
        threads=arguments.threads,
    )
    blend.save(arguments.output)

    found = blend.agreement
    assert found is not None
    if found.n < FEW_RATINGS:
        warn(
            f"on only {found.n} ratings the blend's cross-validated figure is biased low, unlike "
            f"those of the single metrics; rate at least {FEW_RATINGS} outputs to compare them"
        )
    print_table(["feature", "weight"], list(blend.weights.items()))
    print()
    print_table(["metric", found.statistic], [(blend.name, found.value), *found.alone.items()])
    print(
        f"\n{arguments.output}: {found.n:,} ratings. The blend's figure is on {found.folds} folds "
        f"left out in turn; its 95% interval is {found.low:.4f} to {found.high:.4f}."
    )
