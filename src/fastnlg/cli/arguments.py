"""Arguments that several subcommands take."""

from __future__ import annotations

import argparse
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_format_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "json", "csv"), default="table")


def add_language_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "-l",
        "--language",
        metavar="CODE",
        help="The language of the text, such as ja or en-ja, which chooses the tokeniser.",
    )


def normal_form(name: str) -> str | None:
    """The value of `normalize` that a word on the command line stands for."""
    return None if name.lower() == "none" else name.upper()
