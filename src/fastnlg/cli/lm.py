"""`fastnlg lm train` and `fastnlg lm score`"""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from fastnlg import _native
from fastnlg.base.opened_files import note_input
from fastnlg.batch.files import refuse_tables
from fastnlg.batch.jobs import Job
from fastnlg.batch.shard_scorer import Output, labelled_scores
from fastnlg.cli.arguments import (
    Commands,
    add_format_argument,
    add_language_argument,
    add_reading_arguments,
    normal_form,
)
from fastnlg.cli.output import print_records
from fastnlg.cli.table_options import add_table_arguments, labelled, report_skipped
from fastnlg.core.statistics import Statistics
from fastnlg.io.files import STANDARD_INPUT, read_chunks, suffix_of
from fastnlg.io.line_files import check_standard_input, line_shards
from fastnlg.io.shards import Shard, ShardChunk, format_of, without_working_files
from fastnlg.io.table_files import TableFile, table_shards
from fastnlg.io.writers import Columns, Writer, form_of
from fastnlg.metrics.perplexity import Perplexity
from fastnlg.models.ngram.model import TRAINING_SCHEME, NgramModel
from fastnlg.text.languages import scheme_for
from fastnlg.text.tokenizer import Tokenizer

# Rows hold -ln p in fixed point.
_LOG10_PER_UNIT = -1 / (_native.FIXED_ONE * math.log(10))


def add_command(commands: Commands) -> None:
    summary = "train an n-gram language model, or score text with one"
    parser = commands.add_parser("lm", help=summary, description=summary)
    actions = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    summary = "estimate a modified Kneser-Ney model"
    train = actions.add_parser("train", help=summary, description=summary)
    _add_text_arguments(train, "white space, and characters in unspaced scripts")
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
    _add_text_arguments(score, "the model's own, or space")
    add_format_argument(score)
    outputs = score.add_mutually_exclusive_group()
    outputs.add_argument(
        "--segments",
        metavar="OUT",
        help="also write each line's scores: .parquet, .csv, .json, .jsonl, or else TSV",
    )
    outputs.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="copy the lines or rows that are within the bounds to OUT; - is standard output",
    )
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
    parser.add_argument("--normalize", metavar="FORM", help="a Unicode form such as NFC, or none")
    add_language_argument(parser)
    add_reading_arguments(parser)


def run_train(arguments: argparse.Namespace) -> None:
    check_standard_input(arguments.texts)
    for path in arguments.texts:
        if path != STANDARD_INPUT:
            os.stat(path)  # A mistyped name must not wait until the others have been counted.
        note_input(path, "text")

    chunks = chain.from_iterable(read_chunks(path, arguments.encoding) for path in arguments.texts)
    scheme = arguments.tokenize or scheme_for(TRAINING_SCHEME, arguments.language)
    lm = NgramModel.train(
        chain.from_iterable(chunks) if len(arguments.texts) > 1 else arguments.texts[0],
        arguments.order,
        prune=arguments.prune,
        discount_fallback=arguments.discount_fallback,
        tokenize=Tokenizer(scheme, arguments.lowercase, normal_form(arguments.normalize or "NFC")),
        threads=arguments.threads,
    )
    lm.save(arguments.output, threads=arguments.threads)
    counts = ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(lm.counts, 1))
    print(f"{arguments.output}: {counts}")


def run_score(arguments: argparse.Namespace) -> None:
    _check_output_options(arguments)
    shards = _shards(arguments)
    output = _chosen_output(arguments, shards)
    metric = _perplexity(arguments)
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
    records = [
        labelled(result, "text", _summary(result[metric.name].statistics)) for result in results
    ]
    print_records(records, arguments.format)


def _perplexity(arguments: argparse.Namespace) -> Perplexity:
    lm = NgramModel.load(arguments.model, threads=arguments.threads)
    own = lm.tokenizer_for(arguments.language)
    return Perplexity(
        lm=lm,
        # A corpus that is to be filtered may be mostly foreign, which a named tokeniser allows.
        tokenize=arguments.tokenize or (own if arguments.output or arguments.segments else None),
        lowercase=arguments.lowercase,
        normalize=normal_form(arguments.normalize) if arguments.normalize else own.normalize,
        language=arguments.language,
    )


def _shards(arguments: argparse.Namespace) -> Sequence[Shard]:
    paths, keep = without_working_files(arguments.texts), tuple(arguments.keep)
    if not paths:
        raise ValueError("the files named are a job's working files; name the text to score")
    if arguments.text_column is not None:
        tables = table_shards(
            paths,
            arguments.input_format,
            hypothesis_column=arguments.text_column,
            hypothesis_flag="--text-column",
            group_by=tuple(arguments.group_by),
            keep=keep,
            encoding=arguments.encoding,
            quotes=arguments.quotes,
        )
        if not arguments.output:
            return tables
        copied = "records" if _filter_form(arguments.output, tables) == "records" else "table"
        return [replace(table, copied=copied) for table in tables]
    if arguments.group_by or arguments.input_format or not arguments.quotes:
        raise ValueError("these options are for a table; name its text with --text-column")
    refuse_tables(paths, "--text-column")
    options = {"encoding": arguments.encoding, "keep": keep, "filtered": bool(arguments.output)}
    return line_shards(paths, (), None, read_twice=False, **options)


def _filter_form(path: str, shards: Sequence[Shard]) -> str:
    """Rows stay in the format that they came in, unless the output's suffix names another."""
    tables = [shard for shard in shards if isinstance(shard, TableFile)]
    if not tables:
        return "records"
    own = tables[0].form
    same_suffix = all(suffix_of(table.path) == suffix_of(path) for table in tables)
    stays = format_of(path) is None or form_of(path) == own or same_suffix
    if not stays or any(table.form != own for table in tables):
        return form_of(path)
    return "parquet" if own == "parquet" else "records"


@dataclass(frozen=True)
class _Bounded(Output):
    """The scores of the rows whose perplexity is within bounds."""

    low: float | None
    high: float | None
    of_lines: bool

    def write(self, writer: Writer, chunk: ShardChunk, scores: Columns) -> None:
        import numpy as np

        labels = chunk.labels
        if self.of_lines:
            labels = {"text" if name == "system" else name: c for name, c in labels.items()}
        with np.errstate(invalid="ignore"):  # A masked row holds NaN.
            own = {name: scores[f"perplexity.{name}"].astype(int) for name in ("tokens", "unknown")}
        own["log10_prob"] = scores["perplexity.nats"] * _LOG10_PER_UNIT
        own["perplexity"] = scores["perplexity"]
        writer.write(labelled_scores(labels, own), self._chosen(scores))

    def _chosen(self, scores: Columns) -> Iterable[bool] | None:
        import numpy as np

        if self.low is None and self.high is None:
            return None
        values = np.asarray(scores["perplexity"])
        low, high = self.low or 0, math.inf if self.high is None else self.high
        return (low <= values) & (values <= high)


@dataclass(frozen=True)
class _Filtered(_Bounded):
    """The rows themselves whose perplexity is within bounds."""

    written_as: str

    @property
    def form(self) -> str:
        return self.written_as

    def write(self, writer: Writer, chunk: ShardChunk, scores: Columns) -> None:
        writer.write(chunk.records, self._chosen(scores))


def _check_output_options(arguments: argparse.Namespace) -> None:
    low, high = arguments.min_perplexity, arguments.max_perplexity
    if arguments.keep and not arguments.segments:
        raise ValueError("--keep passes columns to the file of --segments; name one, or drop it")
    if not (arguments.output or arguments.segments) and (low, high) != (None, None):
        raise ValueError("a bound on perplexity chooses rows to write; name a file with -o")
    if not (low or 0) <= (math.inf if high is None else high):
        raise ValueError("no perplexity lies between --min-perplexity and --max-perplexity")
    if arguments.output and arguments.text_column is None and format_of(arguments.output):
        raise ValueError(
            f"-o writes lines as they came, not a table; use --segments {arguments.output}"
        )


def _chosen_output(arguments: argparse.Namespace, shards: Sequence[Shard]) -> Output | None:
    settings = arguments.min_perplexity, arguments.max_perplexity, arguments.text_column is None
    if arguments.output:
        return _Filtered(arguments.output, *settings, _filter_form(arguments.output, shards))
    return _Bounded(arguments.segments, *settings) if arguments.segments else None


def _summary(statistics: Statistics) -> dict[str, object]:
    counts = statistics.counts
    return {
        "sentences": statistics.segments,
        "tokens": counts["tokens"],
        "unknown": counts["unknown"],
        "log10_prob": counts["nats"] * _LOG10_PER_UNIT,
        "perplexity": statistics.score,
        "known_perplexity": statistics.parts["known_words"].score,
        "signature": statistics.signature,
    }
