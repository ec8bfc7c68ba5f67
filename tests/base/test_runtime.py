"""Threads, forks, Ctrl-C, SIMD levels and memory."""

import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from strategies import word_segments

import fastnlg

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, signals or /proc")

HYPOTHESES, REFERENCES = word_segments(1000)


def all_scores(_=None):
    scores = fastnlg.score(HYPOTHESES, REFERENCES, threads=3)
    return [result.score for result in scores.values()], fastnlg.BLEU().sentence("a b c", "a b d")


def python(program, **variables):
    return subprocess.Popen(
        [sys.executable, "-W", "ignore", "-c", textwrap.dedent(program)],
        cwd=Path(__file__).parents[1] / "support",
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def output_of(program, **variables):
    with python(program, **variables) as process:
        output = process.communicate()[0]
    assert process.returncode == 0, output
    return output


@linux_only
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_scoring_works_after_a_fork():
    expected = all_scores()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(all_scores, range(4)).get(timeout=120) == [expected] * 4


def test_scoring_works_from_several_python_threads():
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(all_scores, range(24))) == [all_scores()] * 24


@linux_only
@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("name", ["rougeL", "rougeLsum"])
def test_ctrl_c_stops_the_work_even_inside_one_segment(name, threads):
    # Left alone, this would run for hours.
    program = f"""
        import fastnlg
        text = "a b c d\\n" * 240_000
        try:
            print("started", flush=True)
            fastnlg.score([text] * 1000, [text] * 1000, ["{name}"], threads={threads})
        except KeyboardInterrupt:
            print("stopped", fastnlg.ROUGE().sentence("a b", "a c"))
    """
    with python(program) as process:
        try:
            assert process.stdout.readline() == "started\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "stopped 0.5\n"
        finally:
            process.kill()


@pytest.mark.parametrize(
    "call",
    [
        "fastnlg.score(texts, texts, 'bleu', threads=1)",
        "fastnlg.score(texts * 20, texts * 20, ['chrf', 'ter', 'cider'], threads=3)",
        "fastnlg.BLEU(tokenize=lambda text: time.sleep(0.001) or text).corpus(texts, texts)",
    ],
    ids=["short calls", "several threads", "a Python tokeniser"],
)
def test_python_exits_cleanly_while_a_daemon_thread_scores(call):
    program = f"""
        import fastnlg, threading, time
        texts = [f"the ferry {{index}} leaves at noon" for index in range(5000)]
        fastnlg.score(texts, texts, ["bleu", "chrf", "ter", "cider"])

        class SlowToGo:  # It keeps the shutdown going until the thread has asked for the GIL.
            def __del__(self, sleep=time.sleep):
                sleep(0.3)

        def work():
            while True:
                {call}

        time.slow_to_go = SlowToGo()
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
    """
    assert output_of(program) == ""


def test_an_error_in_a_worker_reaches_the_caller():
    text = "a " * 1_000_001
    with pytest.raises(ValueError, match="limit is a million against a million"):
        fastnlg.ROUGE().corpus([*HYPOTHESES, text], [*REFERENCES, text], threads=3)


def test_every_simd_level_gives_the_same_tokens_and_counts():
    program = """
        import fastnlg._native, strategies, zlib
        texts = strategies.awkward_texts(2000)
        schemes = fastnlg._native.scheme_names()
        tokens = [fastnlg.Tokenizer(name, lowercase=True).batch(texts) for name in schemes]
        scores = fastnlg.score(*strategies.word_segments(500), ["bleu", "chrf++"])
        totals = [result.statistics.totals for result in scores.values()]
        print(fastnlg._native.simd_level(), zlib.crc32(ascii([tokens, totals]).encode()))
    """
    level, checksum = output_of(program, FASTNLG_SIMD="scalar").split()
    assert level == "scalar"
    best, found = output_of(program, FASTNLG_SIMD="").split()
    assert found == checksum
    if best == "avx512":
        assert output_of(program, FASTNLG_SIMD="avx2").split() == ["avx2", checksum]


def extra_megabytes(setup, call):
    program = f"""
        import fastnlg, random, re
        def kilobytes(field):
            return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
        {setup}
        before = kilobytes("VmRSS")
        {call}
        print((kilobytes("VmHWM") - before) / 1000)
    """
    return float(output_of(program))


@linux_only
def test_a_large_corpus_needs_little_beyond_its_inputs():
    setup = "texts = [f'{index} é' + ' the ferry leaves' * 8 for index in range(172_315)]"
    assert extra_megabytes(setup, "fastnlg.score(texts, texts, threads=2)") < 50


@linux_only
def test_two_books_need_linear_memory():
    setup = "a, b = ([' '.join(map(str, random.choices(range(9999), k=100_000)))] for _ in 'ab')"
    assert extra_megabytes(setup, "fastnlg.score(a, b, ['bleu', 'rougeL', 'rougeLsum'])") < 100


def test_counts_stay_exact_in_millions_of_tokens():
    result = fastnlg.BLEU().corpus(["low tide " * 1_500_000], ["tide low " * 700_000])
    assert result.statistics.counts["matches_4"] == 1_399_997
