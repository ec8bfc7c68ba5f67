"""Arguments that several subcommands take."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the text files (default: utf-8)")
    parser.add_argument("--threads", type=int, metavar="N", help="default: one per CPU")


def add_format_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "json", "csv"), default="table")


def refuse_overwriting(output: str, inputs: Iterable[str | None]) -> None:
    for path in inputs:
        if (
            path
            and os.path.isfile(path)
            and os.path.isfile(output)
            and os.path.samefile(path, output)
        ):
            raise ValueError(f"{output} is one of the inputs; name another file for the output")
