"""`fastnlg lm train` and `fastnlg lm score`"""

from __future__ import annotations

import argparse
import errno
import math
import os
from itertools import chain

from fastnlg import _native
from fastnlg.cli.arguments import (
    Commands,
    add_format_argument,
    add_reading_arguments,
    refuse_overwriting,
)
from fastnlg.cli.output import print_records, write_columns
from fastnlg.cli.text_files import read_aligned
from fastnlg.core.files import STANDARD_INPUT, read_chunks
from fastnlg.core.tokenizer import Tokenizer
from fastnlg.metrics.perplexity import Perplexity
from fastnlg.models.ngram_model import NgramModel

# Rows hold -ln p in fixed point.
_LOG10_PER_UNIT = -1 / (_native.FIXED_ONE * math.log(10))


def add_command(commands: Commands) -> None:
    summary = "train an n-gram language model, or score text with one"
    parser = commands.add_parser("lm", help=summary, description=summary)
    actions = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    summary = "estimate a modified Kneser-Ney model"
    train = actions.add_parser("train", help=summary, description=summary)
    _add_text_arguments(train, "space")
    train.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="MODEL",
        help="ARPA if it ends in .arpa or .arpa.gz, and else fastnlg's memory-mapped format",
    )
    train.add_argument("--order", type=int, default=5, metavar="N", help="default: 5")
    train.add_argument(
        "--prune",
        type=int,
        nargs="+",
        default=(),
        metavar="COUNT",
        help="per order, drop n-grams seen at most this often; '0 0 1' drops singletons from 3 up",
    )
    train.add_argument(
        "--discount-fallback", action="store_true", help="do not warn that the text is too small"
    )
    train.set_defaults(run=run_train)

    summary = "give the perplexity of text"
    score = actions.add_parser("score", help=summary, description=summary)
    score.add_argument("model", metavar="MODEL", help="an ARPA file, or one that fastnlg saved")
    _add_text_arguments(score, "the model's own, and space for ARPA")
    add_format_argument(score)
    score.add_argument(
        "--segments",
        metavar="OUT",
        help="also write each line's scores: .csv, .json, .jsonl, or else tab-separated",
    )
    score.set_defaults(run=run_score)


def _add_text_arguments(parser: argparse.ArgumentParser, default_tokenizer: str) -> None:
    parser.add_argument(
        "texts",
        nargs="*",
        default=[STANDARD_INPUT],
        metavar="TEXT",
        help="a file with one sentence a line (default: standard input)",
    )
    parser.add_argument("--tokenize", metavar="NAME", help=f"default: {default_tokenizer}")
    parser.add_argument("--lowercase", action="store_true", help="ignore letter case")
    parser.add_argument("--normalize", metavar="FORM", help="a Unicode form, such as NFC")
    add_reading_arguments(parser)


def run_train(arguments: argparse.Namespace) -> None:
    refuse_overwriting(arguments.output, arguments.texts)
    if STANDARD_INPUT in arguments.texts and os.isatty(0):
        raise ValueError("there is no input; name a file, or pipe the text in")
    # Training can be long, so a mistyped path must not wait to be found.
    for path in [*arguments.texts, os.path.dirname(arguments.output) or os.curdir]:
        if path != STANDARD_INPUT and not os.path.exists(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)

    chunks = chain.from_iterable(read_chunks(path, arguments.encoding) for path in arguments.texts)
    lm = NgramModel.train(
        chain.from_iterable(chunks) if len(arguments.texts) > 1 else arguments.texts[0],
        arguments.order,
        prune=arguments.prune,
        discount_fallback=arguments.discount_fallback,
        tokenize=Tokenizer(arguments.tokenize or "space", arguments.lowercase, arguments.normalize),
        threads=arguments.threads,
    )
    lm.save(arguments.output, threads=arguments.threads)
    counts = ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(lm.counts, 1))
    print(f"{arguments.output}: {counts}")


def run_score(arguments: argparse.Namespace) -> None:
    if arguments.segments:
        refuse_overwriting(arguments.segments, [arguments.model, *arguments.texts])
    files = {path: read_aligned([path], arguments.encoding)[path] for path in arguments.texts}
    metric = Perplexity(
        lm=NgramModel.load(arguments.model, threads=arguments.threads),
        tokenize=arguments.tokenize,
        lowercase=arguments.lowercase,
        normalize=arguments.normalize,
    )

    records = []
    columns: dict[str, list[object]] = {}
    for path, lines in files.items():
        name = "stdin" if path == STANDARD_INPUT else path
        result = metric.corpus(lines, threads=arguments.threads)
        counts = result.statistics.counts
        records.append(
            {
                "text": name,
                "sentences": len(lines),
                "tokens": counts["tokens"],
                "unknown": counts["unknown"],
                "log10_prob": counts["nats"] * _LOG10_PER_UNIT,
                "perplexity": result.score,
                "signature": result.signature,
            }
        )
        if arguments.segments:
            import numpy as np

            nats, tokens, unknown = np.asarray(result.rows).T
            added = {
                "text": [name] * len(lines),
                "line": range(1, len(lines) + 1),
                "tokens": tokens.tolist(),
                "unknown": unknown.tolist(),
                "log10_prob": (nats * _LOG10_PER_UNIT).tolist(),
                "perplexity": result.segments.tolist(),
            }
            for column, values in added.items():
                columns.setdefault(column, []).extend(values)
    print_records(records, arguments.format)
    if arguments.segments:
        write_columns(arguments.segments, columns)
