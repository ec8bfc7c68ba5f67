"""Fail if the working tree is slower than a base commit.

    python benchmarks/gate.py [--base COMMIT] [options of pytest, such as -k, --data or --scale]

It builds both, and runs the working tree's benchmarks on each without the peers. The two runs take
turns, and a case's ratio is the median over its pairs of neighbouring rounds. A case that looks
slower is timed twice more, for longer and in fresh processes, and fails only if it stays so.
"""

from __future__ import annotations

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
# The rounds of each stage, and the share of the limit above which a case goes on to the next.
STAGES = ((9, 0.5), (21, 0.75), (61, 1.0))
DEFAULTS = [
    "--scale=0.05",
    "-m=not slow",
    "--no-peers",
    "--benchmark-only",
    "--benchmark-save-data",
]

Times = dict[str, list[float]]


def check_out(commit: str) -> Path:
    """The commit's files, in a folder that keeps its build for the next run."""
    git = ["git", "-C", str(ROOT)]
    found = subprocess.run(
        [*git, "rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"], capture_output=True
    )
    if found.returncode:
        stop(f"{commit} is not a commit of this repository; see git log")
    name = found.stdout.decode().strip()
    folder = ROOT / "build/gate" / name
    if not folder.exists():
        with tarfile.open(
            fileobj=io.BytesIO(subprocess.check_output([*git, "archive", name]))
        ) as tar:
            tar.extractall(partial := folder.with_suffix(".partial"), filter="data")
        partial.rename(folder)
    return folder


def build(tree: Path) -> Path:
    """A folder with the tree's package. The tree's own src/ is left alone."""
    objects, package = tree / "build/gate/objects", tree / "build/gate/package"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(tree / "src", package, ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    for step in (
        ["-S", tree, "-B", objects, f"-DPython_EXECUTABLE={sys.executable}"],
        ["--build", objects, "--config", "Release", "--parallel", str(os.cpu_count())],
        ["--install", objects, "--prefix", package],
    ):
        if subprocess.run(["cmake", *step], stdout=subprocess.DEVNULL).returncode:
            stop(f"{tree} does not build; it needs: pip install cmake pybind11")
    return package


def time_both(base: Path, new: Path, arguments: Sequence[str]) -> list[Times]:
    """Each case's rounds with either package. Only the base may fail a case, as it may lack it."""
    (base_in, new_out), (new_in, base_out) = os.pipe(), os.pipe()
    os.write(new_out, b"[]\n")
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "base"), Path(folder, "new")]
        runs = [
            start(base, outputs[0], (base_in, base_out), arguments),
            start(new, outputs[1], (new_in, new_out), arguments),
        ]
        statuses = [run.wait() for run in runs]
        if statuses[1]:
            stop(f"{outputs[1].read_text()}\nthe benchmarks fail on the working tree")
        return [read_times(output.with_suffix(".json")) for output in outputs]


def start(
    package: Path, output: Path, pipes: tuple[int, int], arguments: Sequence[str]
) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "pytest", "-q", "-c", "benchmarks/pytest.ini", *arguments]
    command += ["--continue-on-collection-errors", f"--turns={pipes[0]},{pipes[1]}"]
    command += [f"--benchmark-json={output}.json", f"--basetemp={output}.files"]
    # Workers that spin while they wait would take a core from the other run.
    quiet = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}
    environment = {**os.environ, **quiet, "PYTHONPATH": str(package), "PYTHONHASHSEED": "0"}
    with output.open("w") as log:
        run = subprocess.Popen(
            command, cwd=ROOT, env=environment, pass_fds=pipes, stdout=log, stderr=log
        )
    for pipe in pipes:
        os.close(pipe)
    return run


def read_times(path: Path) -> Times:
    cases = json.loads(path.read_text() or "{}").get("benchmarks", []) if path.exists() else []
    return {case["fullname"]: case["stats"]["data"] for case in cases}


def slowdowns(base: Times, new: Times) -> dict[str, float]:
    return {
        case: median(after / before for before, after in zip(base[case], rounds, strict=True))
        for case, rounds in new.items()
        if case in base
    }


def slower_cases(base: Path, new: Path, options: Sequence[str], limit: float) -> list[str]:
    cases: list[str] = []
    for rounds, share in STAGES:
        targets = [f"benchmarks/{case}" for case in cases] or ["benchmarks"]
        before, after = time_both(base, new, [*targets, *DEFAULTS, *options, f"--rounds={rounds}"])
        if not (ratios := slowdowns(before, after)):
            stop("no benchmark ran on both trees; choose a later base, or other cases")
        print(f"Working tree / base, over {rounds} rounds:")
        for case in after:
            print(f"{ratios[case]:6.2f}" if case in ratios else "   new", case, flush=True)
        if not (cases := [case for case, ratio in ratios.items() if ratio > limit**share]):
            break
    return cases


def stop(message: str) -> None:
    print(message, file=sys.stderr)
    sys.exit(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0], allow_abbrev=False)
    parser.add_argument("--base", default="HEAD", metavar="COMMIT", help="default: HEAD")
    parser.add_argument("--limit", type=float, default=1.1, help="of a ratio; default: 1.1")
    arguments, options = parser.parse_known_args()
    base, new = build(check_out(arguments.base)), build(ROOT)
    if cases := slower_cases(base, new, options, arguments.limit):
        sys.exit(f"Slower than {arguments.base}: {', '.join(cases)}")
    print(f"Nothing is slower than {arguments.base}.")


if __name__ == "__main__":
    main()
