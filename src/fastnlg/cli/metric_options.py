"""From `-m bleu:tokenize=zh,rougeL --stem` to metric objects."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

from fastnlg.base.settings import read_setting
from fastnlg.cli.arguments import add_language_argument
from fastnlg.core.metric import Metric
from fastnlg.core.registry import as_metrics, factory_of, options_of, parse
from fastnlg.core.scoring import DEFAULT_METRICS

# Flags that set one option in every chosen metric that has it: option, flag, argparse's keywords.
SHARED_OPTIONS: list[tuple[str, str, dict[str, Any]]] = [
    (
        "tokenize",
        "--tokenize",
        {
            "metavar": "NAME",
            "help": "The tokeniser, such as 13a, intl, zh, char, none, ja-mecab or spm:PATH.",
        },
    ),
    ("lowercase", "--lowercase", {"action": "store_true", "help": "Ignore letter case."}),
    (
        "normalize",
        "--normalize",
        {"metavar": "FORM", "help": "The Unicode normal form (default: NFC), or none."},
    ),
    ("use_stemmer", "--stem", {"action": "store_true", "help": "Porter stems, for ROUGE"}),
    ("model", "--amfm", {"metavar": "MODEL", "help": "for amfm, from 'fastnlg amfm fit'"}),
]

# Flags that hold only for these metrics. Without -m, the first is scored beside the defaults.
OWNERS = {"--amfm": ("amfm", "xamfm")}


def add_metric_arguments(
    parser: argparse.ArgumentParser, default: Sequence[str] = DEFAULT_METRICS
) -> None:
    group = parser.add_argument_group("metrics")
    group.add_argument(
        "-m",
        "--metrics",
        action="append",
        metavar="NAME[:OPTION=VALUE]...,...",
        help=f"Names from 'fastnlg metrics', or MODULE:FUNCTION (default: {','.join(default)}).",
    )
    add_language_argument(group)
    for option, flag, keywords in SHARED_OPTIONS:
        group.add_argument(flag, dest=option, default=None, **keywords)


def chooses_metrics(arguments: argparse.Namespace) -> bool:
    """Whether any flag about the metrics was given."""
    names = ["metrics", "language", *(option for option, _, _ in SHARED_OPTIONS)]
    return any(getattr(arguments, name) is not None for name in names)


def chosen_metrics(
    arguments: argparse.Namespace, default: Sequence[str] = DEFAULT_METRICS
) -> list[Metric]:
    specs = ",".join(arguments.metrics or default).split(",")
    parsed = [parse(spec) for spec in specs if spec.strip()]
    for option, flag, _ in SHARED_OPTIONS:
        if (value := getattr(arguments, option)) is None:
            continue
        owners = OWNERS.get(flag)
        if owners and not arguments.metrics and not set(owners) & set(default):
            parsed.append((owners[0], {}))
        takers = [
            options
            for name, options in parsed
            if (name.lower() in owners if owners else _takes(name, option))
        ]
        if not takers:
            raise ValueError(f"{flag} applies to none of the chosen metrics; drop it, or see -m")
        for options in takers:
            options.setdefault(
                option, read_setting(option, value) if option == "normalize" else value
            )
    metrics = [factory_of(name)(**options) for name, options in parsed]
    return as_metrics(metrics, arguments.language)


def _takes(name: str, option: str) -> bool:
    """A tokeniser for the metrics on words does not suit those that have their own."""
    has_own = name.lower() in ("cer", "chrf", "chrf++", "amfm", "xamfm", "semantic")
    return option in options_of(name) and not (option == "tokenize" and has_own)
