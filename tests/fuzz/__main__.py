"""Runs one target under libFuzzer: python -m fuzz TARGET FOLDER [libFuzzer's options]."""

import os
import random
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import atheris

from fuzz import TARGETS

name, folder, *options = sys.argv[1:]
target, corpus = TARGETS[name], Path(folder, name)
corpus.mkdir(parents=True, exist_ok=True)
seeds = target.seeds()
for number, seed in enumerate(seeds):
    (corpus / f"seed-{number}").write_bytes(seed)
faults = set()


def run(data):
    """An exception in Python harms nothing, so the input is kept and the search goes on."""
    try:
        target.run(data)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
        if place not in faults:
            faults.add(place)
            Path(folder, f"fault-{name}-{place}").write_bytes(data)
            traceback.print_exc()


def mutate(data, max_size, seed):
    """Changes a value of the index, or else bytes of the body, which keeps its size."""
    generator = random.Random(seed)
    index, _, body = data.partition(b"\0")
    choice = generator.random()
    if choice < 0.45:
        with suppress(ValueError, RecursionError):
            return target.mutate(data, generator)[:max_size]
    elif choice < 0.95 and body:
        at = generator.randrange(len(body))
        piece = body[at : at + 16]
        changed = atheris.Mutate(piece, len(piece))
        return index + b"\0" + body[:at] + changed + body[at + len(changed) :]
    return atheris.Mutate(data, max_size)


defaults = [
    f"-max_len={2 * max(map(len, seeds)) + 256}",
    f"-artifact_prefix={folder}{os.sep}fault-{name}-",
    *["-timeout=120", "-report_slow_units=120", "-malloc_limit_mb=512", "-print_final_stats=1"],
    "-entropic=0",  # Its bookkeeping took a quarter of the time.
]
mutator = {"custom_mutator": mutate} if target.mutate else {}
atheris.Setup([sys.argv[0], *defaults, *options, str(corpus)], run, **mutator)
atheris.Fuzz()
