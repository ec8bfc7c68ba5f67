"""The whole `fastnlg` process on files: its memory, its throughput and its start.

At full scale the files take 5 GB of the temporary folder, until each test ends.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest

import fastnlg
from fastnlg.base.settings import thread_count
from fastnlg.cli.output import print_table

METRICS = ["bleu", "rouge1", "rouge2", "rougeL"]
COLUMNS = ["--hypothesis-column", "prediction", "--reference-column", "answer"]
MAX_MEGABYTES = 300

# A child inherits the peak memory of whoever forks it, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs Python with compiled bytecode at hand, as it is after an ordinary install."""
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(tmp_path_factory.mktemp("bytecode"))}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*arguments):
        command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
        text = subprocess.check_output(command, env=environment, text=True)
        output, _, measures = text.rstrip().rpartition("\n")
        seconds, peak = map(float, measures.split())
        return Run(output, seconds, peak / 1e6 * (1 if sys.platform == "darwin" else 1024))

    return run


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture(scope="module")
def table(pytestconfig):
    rows = []
    yield rows
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print()
        if rows:
            print_table(["input", "threads", "pairs", "s", "pairs/s", "of memory's", "MB"], rows)


def save_lines(path, lines, repeats=1):
    data = "".join(f"{line}\n" for line in lines).encode()
    with path.open("wb") as file:
        file.writelines([data] * repeats)
    return path


def save_table(path, pairs, repeats):
    import pyarrow as pa
    from pyarrow import csv, parquet

    columns = pa.table({"prediction": pairs[0], "answer": pairs[1]})
    if path.suffix == ".jsonl":
        records = (json.dumps(row, ensure_ascii=False) for row in columns.to_pylist())
        return save_lines(path, records, repeats)
    writer = parquet.ParquetWriter if path.suffix == ".parquet" else csv.CSVWriter
    with writer(path, columns.schema) as file:
        for _ in range(repeats):
            file.write_table(columns)
    return path


def in_memory(pairs, threads):
    """The scores, which repeating the corpus does not change, and the best rate in pairs/s."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        scores = fastnlg.score(*pairs, METRICS, threads=threads)
        times.append(time.perf_counter() - start)
    return [found.score for found in scores.values()], len(pairs[0]) / min(times)


@pytest.mark.parametrize(
    ("form", "repeats"),
    [("lines", 10), ("lines", 100), ("parquet", 10), ("csv", 10), ("jsonl", 10)],
)
def test_streaming(run, folder, table, pairs, form, repeats):
    def save(repeats):
        if form != "lines":
            return [save_table(folder / f"pairs.{form}", pairs, repeats), *COLUMNS]
        hypotheses = save_lines(folder / "hypotheses.txt", pairs[0], repeats)
        return [hypotheses, "-r", save_lines(folder / "references.txt", pairs[1], repeats)]

    command = ["-m", "fastnlg", "score", "-m", ",".join(METRICS), "--format", "json"]
    run(*command, *save(1))
    inputs, count = save(repeats), len(pairs[0]) * repeats
    for threads in sorted({thread_count(None), 1 if repeats == 10 else thread_count(None)}):
        expected, best = in_memory(pairs, threads)
        result = run(*command, *inputs, "--threads", threads)
        assert [r["score"] for r in json.loads(result.output)] == pytest.approx(expected, abs=1e-9)
        assert result.megabytes < MAX_MEGABYTES
        rate = count / result.seconds
        figures = [f"{count:,}", f"{result.seconds:.2f}", f"{rate:,.0f}", f"{rate / best:.2f}"]
        table.append([form, threads, *figures, round(result.megabytes)])


def test_one_system_beside_the_sacrebleu_command(run, folder, pairs, race):
    hypotheses = save_lines(folder / "hypotheses.txt", pairs[0][:2000])
    references = save_lines(folder / "references.txt", pairs[1][:2000])
    peer = [Path(sysconfig.get_path("scripts"), "sacrebleu"), references, "-i", hypotheses]
    peer += ["--score-only", "--width", 10, "--force"]
    ours = ["-m", "fastnlg", "score", hypotheses, "-r", references, "-m", "bleu", "--format=json"]

    [record] = json.loads(race.time(run, ours).output)
    if not race.with_peers:
        return
    assert record["score"] == pytest.approx(float(run(*peer).output), abs=1e-9)
    theirs, one, many = (
        min(run(*command).seconds for _ in range(3))
        for command in (peer, [*ours, "--threads", 1], ours)
    )
    race.record("BLEU, the whole process", "sacrebleu", theirs, one, many)


def test_memory_per_ngram(run, folder, training_text, capsys):
    text, model = save_lines(folder / "text.txt", training_text), folder / "model"
    result = run("-m", "fastnlg", "lm", "train", text, "-o", model, "--discount-fallback")
    lm = fastnlg.NgramModel.load(model)
    ngrams, words = sum(lm.counts), sum(len(line.split()) for line in training_text)
    assert lm == fastnlg.NgramModel.train(training_text, discount_fallback=True)
    with capsys.disabled():
        print(
            f"\n{words:,} words, {ngrams:,} n-grams; bytes per n-gram: "
            f"{result.megabytes * 1e6 / ngrams:.0f} in training, "
            f"{model.stat().st_size / ngrams:.0f} in the model"
        )
