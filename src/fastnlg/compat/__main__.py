"""`python -m fastnlg.compat SCRIPT` runs an unchanged program with the drop-ins."""

import argparse
import os
import runpy
import sys

from fastnlg.compat import install
from fastnlg.compat.names import ORIGINALS


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m fastnlg.compat",
        usage="%(prog)s [--only NAMES] [--no-strict] (SCRIPT | -m MODULE) [ARGUMENT ...]",
        description="Run a program with fastnlg in place of the scorers that it imports.",
    )
    parser.add_argument(
        "--only",
        action="extend",
        type=lambda names: names.split(","),
        metavar="NAMES",
        help=f"Replace only these packages, separated by commas: {', '.join(ORIGINALS)}.",
    )
    parser.add_argument(
        "--no-strict",
        action="store_true",
        help="Give the originals' numbers even where they garble the input or score wrong data.",
    )
    parser.add_argument("-m", dest="module", action="store_true", help="Run a module by name.")
    parser.add_argument(
        "program", nargs=argparse.REMAINDER, help="The script or module, and its own arguments."
    )
    arguments = parser.parse_args()
    if not arguments.program:
        parser.error("name a script, or a module with -m")
    target = arguments.program[0]
    if not arguments.module and not os.path.exists(target):
        parser.error(f"there is no file {target}; for a module, use -m")

    try:
        install(strict=not arguments.no_strict, only=arguments.only)
    except ValueError as error:
        parser.error(str(error))
    sys.argv[:] = arguments.program
    if arguments.module:
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        if not getattr(sys.flags, "safe_path", False):
            sys.path[0] = os.path.dirname(os.path.realpath(target))
        runpy.run_path(os.path.abspath(target), run_name="__main__")


if __name__ == "__main__":
    main()
