"""`fastnlg amfm fit`"""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from fastnlg.cli.arguments import Commands, add_language_argument, add_reading_arguments
from fastnlg.cli.text_files import read_aligned
from fastnlg.io.files import STANDARD_INPUT
from fastnlg.io.line_files import check_standard_input, read_side_by_side
from fastnlg.io.shards import is_stream
from fastnlg.metrics.amfm import AMFM, DEFAULT_ORDER
from fastnlg.metrics.amfm_presets import FM_FORMS, PRESETS, RULES
from fastnlg.models.space.fitting import WEIGHTINGS
from fastnlg.models.space.latent_space import AMFM_TOKENIZER, DEFAULT_DIMENSIONS
from fastnlg.text.languages import scheme_for
from fastnlg.text.tokenizer import Tokenizer


def add_command(commands: Commands) -> None:
    summary = "fit an AM-FM model, for 'fastnlg score --amfm MODEL'"
    parser = commands.add_parser("amfm", help=summary, description=summary)
    actions = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    summary = "fit a latent space and a language model"
    fit = actions.add_parser("fit", help=summary, description=summary)
    fit.add_argument(
        "texts",
        nargs="*",
        default=[STANDARD_INPUT],
        metavar="TEXT",
        help="the target language, one sentence a line (default: standard input)",
    )
    fit.add_argument(
        "-s",
        "--source",
        action="append",
        default=[],
        help="for a cross-language model, what a TEXT translates; repeat it once per TEXT",
    )
    fit.add_argument("-o", "--output", required=True, metavar="MODEL")
    add_reading_arguments(fit)

    group = fit.add_argument_group("models")
    for flag, default in [
        ("--dimensions", DEFAULT_DIMENSIONS),
        ("--order", DEFAULT_ORDER),
        ("--seed", 0),
    ]:
        group.add_argument(flag, type=int, default=default, metavar="N", help=f"default: {default}")
    group.add_argument("--weighting", choices=WEIGHTINGS, default="tfidf", help="default: tfidf")
    group.add_argument(
        "--tokenize",
        metavar="NAME",
        help="applied after NFKC (default: unicode, which lower-cases and drops punctuation)",
    )
    add_language_argument(group)
    group.add_argument("--lowercase", action="store_true", help="ignore letter case")
    group.add_argument(
        "--discount-fallback", action="store_true", help="do not warn that the text is too small"
    )

    group = fit.add_argument_group("scoring, which -m amfm:OPTION=VALUE can change later")
    group.add_argument("--preset", choices=PRESETS)
    group.add_argument("--combine", choices=RULES, default="mean", help="default: mean")
    group.add_argument("--fm-weight", type=float, metavar="A", help="default: the preset's")
    group.add_argument("--fm-form", choices=FM_FORMS, help="default: the preset's")
    group.add_argument("--lexical-weight", type=float, default=0.0, metavar="L", help="default: 0")
    fit.set_defaults(run=run_fit)


@dataclass
class _Sentences:
    """One side of the files, read afresh for each model. Pipes cannot be, and are `held`."""

    pairs: list[list[str]]
    side: int
    encoding: str
    held: dict[tuple[str, ...], dict[str, list[str]]]
    count: int = 0

    def __iter__(self) -> Iterator[object]:
        return chain.from_iterable(self._chunks())

    def _chunks(self) -> Iterator[Sequence[object]]:
        self.count = 0
        for pair in self.pairs:
            path, held = pair[self.side], self.held.get(tuple(pair))
            runs = (run[path].to_list() for run in read_side_by_side(pair, self.encoding))
            for lines in [held[path]] if held else runs:
                self.count += len(lines)
                yield lines


def run_fit(arguments: argparse.Namespace) -> None:
    if arguments.source and len(arguments.source) != len(arguments.texts):
        raise ValueError(
            f"there are {len(arguments.texts)} texts but {len(arguments.source)} sources; "
            "give -s once for each text, in the same order"
        )
    check_standard_input([*arguments.texts, *arguments.source])
    pairs = [list(filter(None, pair)) for pair in zip_longest(arguments.texts, arguments.source)]
    held = {tuple(p): read_aligned(p, arguments.encoding) for p in pairs if any(map(is_stream, p))}
    targets = _Sentences(pairs, 0, arguments.encoding, held)
    sources = _Sentences(pairs, 1, arguments.encoding, held) if arguments.source else None

    options = "order weighting seed discount_fallback threads preset combine fm_weight fm_form"
    metric = AMFM.fit(
        targets,
        arguments.dimensions,
        sources=sources,
        lexical_weight=arguments.lexical_weight,
        tokenize=Tokenizer(
            arguments.tokenize or scheme_for("unicode", arguments.language),
            arguments.lowercase,
            AMFM_TOKENIZER.normalize,
        ),
        **{option: getattr(arguments, option) for option in options.split()},
    )
    metric.save(arguments.output)
    print(f"{arguments.output}: {targets.count:,} sentences, {metric.signature}")
