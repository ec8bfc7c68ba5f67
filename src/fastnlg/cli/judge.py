"""`fastnlg judge`"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from fastnlg.cli.arguments import Commands
from fastnlg.cli.output import labelled, print_records
from fastnlg.cli.score import add_file_arguments, score_arguments
from fastnlg.core.formula import describe_failures
from fastnlg.core.score import Score
from fastnlg.core.scores import Scores
from fastnlg.io.files import read_lines
from fastnlg.neural.judge.llm_eval import LEVELS, LLMEval
from fastnlg.neural.judge.task import PRESETS
from fastnlg.neural.judge.usage import TALLIES, Usage

_DEFAULTS = {field.name: field.default for field in fields(LLMEval)}


def add_command(commands: Commands) -> None:
    summary = "have a language model rate each segment (LLM-Eval)"
    parser = commands.add_parser("judge", help=summary, description=summary)
    add_file_arguments(parser)

    def add(group: Any, flag: str, about: str, **keywords: Any) -> None:
        default = _DEFAULTS.get(flag[2:].replace("-", "_"))
        about += "" if isinstance(default, bool | None) else f" (default: {default})"
        group.add_argument(flag, help=about, default=argparse.SUPPRESS, **keywords)

    task = parser.add_argument_group("what to ask; the judge sees any source and references given")
    add(task, "--preset", "the kind of text", choices=PRESETS)
    add(task, "--level", "dialogue: each segment is a whole one", choices=LEVELS)
    add(task, "--scale", "0-5, 0-100, 1-5, ... (default: the preset's)")
    add(
        task,
        "--dimension",
        "in place of the preset's; repeat for several",
        action="append",
        dest="dimensions",
        metavar="'NAME[: MEANING]'",
    )
    add(task, "--rubric-file", "further instructions", metavar="FILE")
    add(task, "--turn-separator", "what stands between the turns on a line", metavar="TEXT")
    add(task, "--max-turns", "show only a context's last turns", type=int, metavar="N")

    judge = parser.add_argument_group("the judge")
    add(judge, "--model", "its name on the server; else on the hub, or a folder", required=True)
    add(judge, "--base-url", "an OpenAI-compatible server; else the model runs here", metavar="URL")
    add(judge, "--cache", "for replies (default: ~/.cache/fastnlg/judge.sqlite)", metavar="FILE")
    add(judge, "--no-cache", "keep no replies on disk", action="store_false", dest="cache")
    add(judge, "--retry-failed", "ask again where a cached reply failed", action="store_true")
    add(
        judge,
        "--max-failed",
        "the share of segments that may fail before the score is refused",
        type=float,
        metavar="SHARE",
    )

    server = parser.add_argument_group("on a server")
    add(server, "--api-key-env", "the environment variable that holds the key", metavar="NAME")
    add(server, "--concurrency", "requests at once", type=int, metavar="N")
    add(server, "--timeout", "for each try", type=float, metavar="SECONDS")
    add(server, "--max-retries", "of each request", type=int, metavar="N")
    add(server, "--max-tokens", "of a reply, with any reasoning", type=int, metavar="N")
    add(server, "--temperature", "a number, or 'none' to send none", type=temperature, metavar="T")

    local = parser.add_argument_group("in this process")
    add(local, "--device", "default: the accelerator, if there is one")
    add(local, "--dtype", "or bfloat16, float16, auto")
    add(local, "--batch-size", "answers weighed at once", type=int, metavar="N")
    add(local, "--max-length", "the most tokens that the model reads", type=int, metavar="N")
    parser.set_defaults(run=run)


def temperature(text: str) -> float | None:
    return None if text.lower() == "none" else float(text)


def run(arguments: argparse.Namespace) -> None:
    options = {name: value for name, value in vars(arguments).items() if name in _DEFAULTS}
    if "rubric_file" in arguments:
        # A rubric that an editor has only saved again must not be paid for again.
        lines = "\n".join(read_lines(arguments.rubric_file, arguments.encoding)).splitlines()
        options["rubric"] = "\n".join(map(str.rstrip, lines))
        if not options["rubric"].strip():
            raise ValueError(f"{arguments.rubric_file} is empty; write the rubric in it")
    options["use_reference"] = bool(arguments.references or arguments.reference_column)
    if arguments.source or arguments.source_column:
        options["use_source"] = True
    elif options.get("preset") == "text" or (
        options.get("preset") == "translation" and options["use_reference"]
    ):
        options["use_source"] = False
    judge = LLMEval(**options)

    results = score_arguments(arguments, [judge], parts=True)
    if arguments.format == "table":
        _print_systems(results, judge.name)
    else:
        print_records([_record(result, judge.name) for result in results], arguments.format)
    _report_usage(Usage.of({t: sum(r[judge.name].counts[t] for r in results) for t in TALLIES}))


def _record(result: Scores[Score], name: str) -> dict[str, object]:
    found = result[name]
    values = {
        "metric": name,
        "score": found.score,
        **{f"{name}.{dimension}": part.score for dimension, part in found.parts.items()},
        "segments": found.segment_count,
        "scored": found.statistics.scored,
        "failures": describe_failures(found.failures),
        **{tally.replace(":", "_"): found.counts[tally] for tally in TALLIES},
        "signature": found.signature,
    }
    return labelled(result.system, result.group, "system", values)


def _print_systems(results: Sequence[Scores[Score]], name: str) -> None:
    rows = []
    for result in results:
        found = result[name]
        parts = {f".{dimension}": part.score for dimension, part in found.parts.items()}
        counts = {"scored": f"{found.statistics.scored}/{found.segment_count}"}
        if any(other[name].failures for other in results):
            counts["failures"] = describe_failures(found.failures)
        rows.append(
            labelled(result.system, result.group, "system", {name: found.score, **parts, **counts})
        )
    print_records(rows, "table")
    print()
    for signature in dict.fromkeys(result[name].signature for result in results):
        print(f"{name}: {signature}")


def _report_usage(usage: Usage) -> None:
    for kind, (replies, read, written) in usage._asdict().items():
        counts = f"{replies:,} replies, {read:,} input tokens, {written:,} output tokens"
        print(f"fastnlg: {kind}: {counts}", file=sys.stderr)
