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
from statistics import median
from typing import NamedTuple

import pytest

import fastnlg
from fastnlg.cli.output import print_table

METRICS = ["bleu", "rouge1", "rouge2", "rougeL"]
COLUMNS = ["--hypothesis-column", "prediction", "--reference-column", "answer"]
COMMAND = ["-m", "fastnlg", "score", "-m", ",".join(METRICS), "--format", "json"]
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
            print_table(["input", "pairs", "pairs/s", "of memory's", "MB"], rows)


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


def in_memory(pairs):
    """The scores, which repeating the corpus does not change, and the best rate in pairs/s."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        scores = fastnlg.score(*pairs, METRICS)
        times.append(time.perf_counter() - start)
    return [found.score for found in scores.values()], len(pairs[0]) / min(times)


@pytest.mark.parametrize("repeats", [10, 100])
@pytest.mark.parametrize("form", ["lines", "parquet", "csv", "jsonl"])
def test_streaming(run, folder, table, pairs, form, repeats):
    def save(repeats):
        if form != "lines":
            return [save_table(folder / f"pairs.{form}", pairs, repeats), *COLUMNS]
        hypotheses = save_lines(folder / "hypotheses.txt", pairs[0], repeats)
        return [hypotheses, "-r", save_lines(folder / "references.txt", pairs[1], repeats)]

    run(*COMMAND, *save(1))
    megabytes = measure(run, table, form, save(repeats), pairs, repeats)
    assert megabytes < MAX_MEGABYTES


def test_join_by_id(run, folder, table, pairs):
    """The references are in the opposite order."""

    def save(name, column, texts, order):
        rows = ({"id": f"row-{i}", column: texts[i % len(texts)]} for i in order)
        return save_lines(folder / name, (json.dumps(row, ensure_ascii=False) for row in rows))

    order = range(10 * len(pairs[0]))
    inputs = [save("outputs.jsonl", "prediction", pairs[0], order), "--id-column", "id"]
    inputs += ["-r", save("gold.jsonl", "answer", pairs[1], reversed(order)), *COLUMNS]
    measure(run, table, "joined jsonl", inputs, pairs, 10)


def measure(run, table, name, inputs, pairs, repeats):
    """Tabulates the median of five runs, or one long run, and gives the peak memory."""
    count, runs = len(pairs[0]) * repeats, []
    for _ in range(5 if repeats == 10 and count > 10**5 else 1):
        expected, best = in_memory(pairs)
        result = run(*COMMAND, *inputs)
        assert [r["score"] for r in json.loads(result.output)] == pytest.approx(expected, abs=1e-9)
        runs.append((count / result.seconds, count / result.seconds / best, result.megabytes))
    rate, share, megabytes = map(median, zip(*runs, strict=True))
    table.append([name, f"{count:,}", f"{rate:,.0f}", f"{share:.2f}", round(megabytes)])
    return megabytes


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
