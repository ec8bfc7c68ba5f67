"""Users' own metrics, compiled by the real Numba."""

import ctypes
import math
import pickle
import subprocess
import sys
from dataclasses import replace

import numba
import numpy as np
import pytest
from strategies import H, R, word_segments

import fastnlg
from fastnlg import ROUGE, Tokens, compiled_metric
from fastnlg.base.digests import code_digest

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")

HYPOTHESES, REFERENCES = word_segments(400)


@compiled_metric(range=(0, 1), tokenize="unicode")
def lcs_f(hypothesis, reference):
    row = np.zeros(len(reference) + 1, np.int32)
    for token in hypothesis:
        diagonal = 0
        for at in range(len(reference)):
            best = diagonal + 1 if token == reference[at] else max(row[at], row[at + 1])
            diagonal, row[at + 1] = row[at + 1], best
    return 2 * row[-1] / max(1, len(hypothesis) + len(reference))


@compiled_metric
def troubled(hypothesis, reference):
    """What goes wrong depends on the hypothesis's length."""
    if len(hypothesis) == 0:
        return len(reference) / len(hypothesis)
    if len(hypothesis) == 1:
        return reference[len(reference)]
    if len(hypothesis) == 2:
        raise KeyError("no such thing")
    if len(hypothesis) == 3:
        return math.nan
    if len(hypothesis) == 4:
        return math.inf
    if len(hypothesis) == 5:
        return None
    return len(reference)


def test_it_equals_the_built_in_metric_that_it_spells_out():
    scores = fastnlg.score(HYPOTHESES, REFERENCES, [lcs_f, "rougeL"], threads=3)
    assert scores["lcs_f"].segments == pytest.approx(scores["rougeL"].segments, abs=1e-11)
    assert scores["lcs_f"].score == lcs_f.corpus(HYPOTHESES, REFERENCES, threads=1).score
    assert lcs_f.pairwise(HYPOTHESES[:20]) == pytest.approx(ROUGE("L").pairwise(HYPOTHESES[:20]))
    halves = [lcs_f.statistics(HYPOTHESES[at::2], REFERENCES[at::2]) for at in (0, 1)]
    assert sum(halves).score == scores["lcs_f"].score
    assert (lcs_f.range, lcs_f.higher_is_better) == ((0, 1), True)


def test_ids_count_from_0_in_each_pair_and_may_be_overwritten():
    @compiled_metric
    def digits(hypothesis, reference):
        number = 1
        for text in (hypothesis, reference):
            for at in range(len(text)):
                number, text[at] = 10 * number + text[at], -1
        return number

    assert digits.sentence("c b c", "a b") == 101021
    assert digits.sentence(Tokens([7, 9, 7]), Tokens([5, 9])) == 101021
    assert digits.sentence("c b c", ["x", "a b"]) == 101021
    assert digits.pairwise(["z", "c b c"], ["y z", "a b"])[1, 1] == 101021


def test_several_references_give_the_best_or_the_mean():
    segment = "a b c d e f", ["a", "a b", "a b c d e f"]
    variants = [{}, {"higher_is_better": False}, {"multi_reference": "mean"}]
    metrics = [replace(troubled, **options) for options in variants]
    assert [metric.sentence(*segment) for metric in metrics] == [6, 1, 3]
    assert len({metric.signature for metric in metrics}) == 3


@pytest.mark.parametrize(
    ("length", "kind", "message"),
    [
        (0, ZeroDivisionError, "division by zero"),
        (1, IndexError, "out of bounds"),
        (2, KeyError, "no such thing"),
        (3, ValueError, "troubled returned nan on the hypothesis 'é é é' and the reference 'tide'"),
        (4, ValueError, "returned inf"),
        (5, ValueError, "returned None"),
    ],
)
def test_a_failure_reaches_the_caller_from_any_thread(length, kind, message):
    bad, good = "é " * length, "a b c d e f"
    calls = [
        lambda: troubled.sentence(bad, "tide"),
        lambda: troubled.corpus([good] * 9000 + [bad], ["tide"] * 9001, threads=4),
        lambda: troubled.pairwise([good] * 90 + [bad], ["tide"] * 90, threads=4),
    ]
    for call in calls:
        with pytest.raises(kind, match=message):
            call()
    assert troubled.sentence(good, "low tide") == 2


def test_a_value_outside_the_range_is_an_error():
    with pytest.raises(ValueError, match=r"returned 2.0 .* from 0 to 1"):
        replace(troubled, range=(0, 1)).sentence("a b c d e f", "low tide")


def test_a_function_that_numba_compiled_without_checks_gets_them():
    unchecked = numba.njit(lambda hypothesis, reference: hypothesis[10])
    with pytest.raises(IndexError):
        compiled_metric(unchecked).sentence("low tide", "high tide")


@pytest.mark.parametrize(
    "function", [lambda h: 0, lambda h, r: (1, 2), lambda h, r: h, lambda h, r: h.split(), "name"]
)
def test_an_unfit_function_is_refused_at_once(function):
    with pytest.raises(TypeError, match=r"cannot compile|plain function"):
        compiled_metric(function)


@pytest.mark.parametrize("options", [{"range": (1, 0)}, {"range": 1}, {"multi_reference": "x"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        compiled_metric(**options)(lcs_f.function)


def test_another_process_unpickles_it():
    program = (
        "import pickle, sys; metric, h, r = pickle.load(sys.stdin.buffer);"
        "result = metric.corpus(h, r); print(result.score, result.signature)"
    )
    data = pickle.dumps((lcs_f, H, R))
    output = subprocess.check_output([sys.executable, "-c", program], input=data)
    result = lcs_f.corpus(H, R)
    assert output.decode().split() == [str(result.score), result.signature]


def test_the_digest_follows_the_code_and_all_that_it_names():
    def digest(body="h[0] + WEIGHT * helper(TABLE)", weight=1, table=(1, 2), helper="x[0]", top=""):
        scope = {"WEIGHT": weight, "TABLE": np.array(table)}
        exec(f"{top}\ndef helper(x): return {helper}\ndef f(h, r): return {body}", scope)
        scope["helper"] = numba.njit(scope["helper"])
        return code_digest(scope["f"])

    def closure(weight):
        return code_digest(lambda h, r: weight)

    assert digest() == digest(top="# A comment\n\nUNUSED = 1")
    changed = [
        digest(body="h[1] + WEIGHT * helper(TABLE)"),
        digest(body="h[0] - WEIGHT * helper(TABLE)"),
        digest(weight=2),
        digest(table=(1, 3)),
        digest(helper="x[1]"),
        closure(1),
        closure(2),
    ]
    assert len({digest(), *changed}) == 8
    assert code_digest(lcs_f.function.py_func) in lcs_f.signature


def test_it_runs_without_the_gil():
    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
    metric = compiled_metric(lambda hypothesis, reference: holds_gil())
    assert metric.corpus(HYPOTHESES, REFERENCES, threads=2).score == 0
    assert metric.corpus([""] * 3000, [""] * 3000, threads=2).score == 0
    assert metric.sentence("too short to be worth it", "tide") == 1


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(ImportError, match=r"pip install 'fastnlg\[numba\]'"):
        compiled_metric(lambda h, r: 0)
