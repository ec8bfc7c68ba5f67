"""The entry point: picks a subcommand, and turns bad input into one line and exit status 2."""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from fastnlg.core.progress import showing_progress
from fastnlg.core.version import __version__

# The module of each has `add_command(commands)`, which sets `run` to a function of the arguments.
COMMANDS = (
    "score",
    "compare",
    "check",
    "correlate",
    "blend",
    "report",
    "lm",
    "amfm",
    "judge",
    "metrics",
)

BAD_INPUT = 2
CRASHED = 70
INTERRUPTED = 130
BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"fastnlg: error: {message}; see '{self.prog} --help'\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser: argparse.ArgumentParser = _Parser(prog="fastnlg", description="Score generated text.")
    parser.add_argument("--version", action="version", version=f"fastnlg {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    argv = sys.argv[1:] if argv is None else argv
    for name in argv[:1] if argv and argv[0] in COMMANDS else COMMANDS:
        import_module(f"fastnlg.cli.{name}").add_command(commands)
    arguments = parser.parse_args(argv)

    try:
        with warnings.catch_warnings(), showing_progress():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            status: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes stdout again at exit, which would report the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return BAD_INPUT
    except MemoryError:
        _say("error", "out of memory; use smaller inputs or settings")
        return BAD_INPUT
    except (ValueError, TypeError, ImportError) as error:
        _say("error", error)
        return BAD_INPUT
    except Exception:
        # Python's own status would be 1, which `check` keeps for a regression.
        sys.excepthook(*sys.exc_info())
        return CRASHED
    return status or 0


def _say(level: str, message: object) -> None:
    print(f"fastnlg: {level}: {' '.join(str(message).splitlines())}", file=sys.stderr)
