"""`python -m fastnlg.compat SCRIPT` runs an unchanged program with the drop-ins."""

import argparse
import os
import runpy
import sys

from fastnlg.compat import install


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m fastnlg.compat",
        usage="%(prog)s [--no-strict] (SCRIPT | -m MODULE) [ARGUMENT ...]",
        description="Run a program with fastnlg in place of the scorers that it imports.",
    )
    parser.add_argument("--no-strict", action="store_true", help="as install(strict=False)")
    parser.add_argument("-m", dest="module", action="store_true", help="run a module by name")
    parser.add_argument("program", nargs=argparse.REMAINDER, help="it and its own arguments")
    arguments = parser.parse_args()
    if not arguments.program:
        parser.error("name a script, or a module with -m")
    target = arguments.program[0]
    if not arguments.module and not os.path.exists(target):
        parser.error(f"there is no file {target}; for a module, use -m")

    install(strict=not arguments.no_strict)
    sys.argv[:] = arguments.program
    if arguments.module:
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        if not getattr(sys.flags, "safe_path", False):
            sys.path[0] = os.path.dirname(os.path.realpath(target))
        runpy.run_path(os.path.abspath(target), run_name="__main__")


if __name__ == "__main__":
    main()
