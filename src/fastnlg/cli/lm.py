"""`fastnlg lm train` and `fastnlg lm score`"""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from fastnlg import _native
from fastnlg.batch.files import refuse_tables
from fastnlg.batch.jobs import Job
from fastnlg.batch.line_files import check_standard_input, line_shards
from fastnlg.batch.shard_scorer import Output, labelled_scores
from fastnlg.batch.shards import Shard
from fastnlg.batch.table_files import format_of, table_shards
from fastnlg.batch.table_formats import EVERY_COLUMN
from fastnlg.batch.writers import Columns, Writer
from fastnlg.cli.arguments import (
    Commands,
    add_format_argument,
    add_reading_arguments,
)
from fastnlg.cli.output import print_records
from fastnlg.cli.table_options import add_table_arguments, labelled, report_skipped
from fastnlg.core.files import STANDARD_INPUT, check_output, read_chunks
from fastnlg.core.statistics import Statistics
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
    outputs = score.add_mutually_exclusive_group()
    outputs.add_argument(
        "--segments",
        metavar="OUT",
        help="also write each line's scores: .parquet, .csv, .json, .jsonl, or else TSV",
    )
    outputs.add_argument("-o", "--output", metavar="OUT", help="write the lines or rows themselves")
    score.add_argument("--min-perplexity", type=float, metavar="X", help="write no row below it")
    score.add_argument("--max-perplexity", type=float, metavar="X", help="write no row above it")
    tables = add_table_arguments(score)
    tables.add_argument("--text-column", metavar="COLUMN", help="says that TEXT is a table")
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
    check_output(arguments.output, arguments.texts)
    check_standard_input(arguments.texts)
    for path in arguments.texts:
        if path != STANDARD_INPUT:
            os.stat(path)  # A mistyped name must not wait until the others have been counted.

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
    output = _chosen_output(arguments)
    shards = _shards(arguments)
    metric = Perplexity(
        lm=NgramModel.load(arguments.model, threads=arguments.threads),
        tokenize=arguments.tokenize,
        lowercase=arguments.lowercase,
        normalize=arguments.normalize,
    )
    options = {"skip_nulls": arguments.skip_nulls, "threads": arguments.threads, "statistics": True}
    results = Job(
        shards,
        [metric],
        options,
        output,
        arguments.checkpoint,
        arguments.group_by,
        arguments.engine,
    ).run()
    report_skipped(results)
    records = [labelled(result, "text", _summary(result[metric.name])) for result in results]
    print_records(records, arguments.format)


def _shards(arguments: argparse.Namespace) -> Sequence[Shard]:
    if arguments.text_column is not None:
        return table_shards(
            arguments.texts,
            arguments.input_format,
            hypothesis_column=arguments.text_column,
            hypothesis_flag="--text-column",
            group_by=tuple(arguments.group_by),
            keep=(EVERY_COLUMN,) if arguments.output else tuple(arguments.keep),
            located=not arguments.output,
            encoding=arguments.encoding,
            quotes=arguments.quotes,
        )
    if arguments.group_by or arguments.input_format or not arguments.quotes:
        raise ValueError("these options are for a table; name its text with --text-column")
    refuse_tables(arguments.texts, "--text-column")
    keep = ("hypothesis",) if arguments.output else tuple(arguments.keep)
    return line_shards(
        arguments.texts, (), None, read_twice=False, encoding=arguments.encoding, keep=keep
    )


@dataclass(frozen=True)
class _Filtered(Output):
    """The rows whose perplexity is within bounds: with their scores, or if `bare` as they came."""

    low: float | None
    high: float | None
    bare: bool
    of_lines: bool

    @property
    def form(self) -> str:
        return "lines" if self.bare and self.of_lines else super().form

    def write(self, writer: Writer, labels: Columns, scores: Columns) -> None:
        import numpy as np

        chosen = None
        if self.low is not None or self.high is not None:
            values = np.asarray(scores["perplexity"])
            low, high = self.low or 0, math.inf if self.high is None else self.high
            chosen = (low <= values) & (values <= high)
        if self.bare:
            writer.write({"text": labels["hypothesis"]} if self.of_lines else labels, chosen)
            return
        if self.of_lines:
            labels = {"text" if name == "system" else name: c for name, c in labels.items()}
        with np.errstate(invalid="ignore"):  # A masked row holds NaN.
            own = {name: scores[f"perplexity.{name}"].astype(int) for name in ("tokens", "unknown")}
        own["log10_prob"] = scores["perplexity.nats"] * _LOG10_PER_UNIT
        own["perplexity"] = scores["perplexity"]
        writer.write(labelled_scores(labels, own), chosen)


def _chosen_output(arguments: argparse.Namespace) -> Output | None:
    path = arguments.output or arguments.segments
    low, high = arguments.min_perplexity, arguments.max_perplexity
    if arguments.keep and not arguments.segments:
        raise ValueError("--keep passes columns to the file of --segments; name one, or drop it")
    if path is None:
        if (low, high) != (None, None):
            raise ValueError("a bound on perplexity chooses rows to write; name a file with -o")
        return None
    if not (low or 0) <= (math.inf if high is None else high):
        raise ValueError("no perplexity lies between --min-perplexity and --max-perplexity")
    check_output(path, [arguments.model])
    of_lines = arguments.text_column is None
    if arguments.output and of_lines and format_of(path):
        raise ValueError(f"-o writes lines as they came, not a table; use --segments {path}")
    return _Filtered(path, low, high, bool(arguments.output), of_lines)


def _summary(statistics: Statistics) -> dict[str, object]:
    counts = statistics.counts
    return {
        "sentences": statistics.segments,
        "tokens": counts["tokens"],
        "unknown": counts["unknown"],
        "log10_prob": counts["nats"] * _LOG10_PER_UNIT,
        "perplexity": statistics.score,
        "signature": statistics.signature,
    }
