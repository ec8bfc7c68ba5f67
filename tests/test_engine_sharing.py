"""What the engine shares: tokens among kernels and systems, and AM-FM's formulas among models."""

import math
from array import array

import pytest

from fastnlg import _native


def fluencies(form, own, theirs=()):
    out = array("d", own)
    _native.amfm_fluency(form, 100, array("d", own), array("d", theirs), out)
    return list(out)


def test_the_forms_of_fluency():
    own = [math.log(0.1), math.log(0.001), math.nan]
    assert fluencies("plain", own) == pytest.approx([0.1, 0.001, 0])
    assert fluencies("log", own) == pytest.approx([0.5, 0, 0])
    assert fluencies("ratio", own, [math.log(0.4), math.nan, -1]) == pytest.approx([0.25, 0, 0])
    with pytest.raises(ValueError, match="wrong size"):
        fluencies("ratio", own)
    with pytest.raises(ValueError, match="no formula named odds"):
        fluencies("odds", own)


@pytest.mark.parametrize(
    ("rule", "weight", "expected"),
    [
        ("harmonic", 0.25, [0.32 / 0.5, 0, 0]),
        ("mean", 0.25, [0.7, 0, 0.25]),
        ("l2", 0.25, [math.sqrt(0.52), 0, 0.5]),
        ("harmonic", 0, [0.8, 0, 0]),
        ("harmonic", 1, [0.4, 0, 1]),
    ],
)
def test_the_rules_that_combine_am_and_fm(rule, weight, expected):
    out = array("d", [-1] * 3)
    _native.amfm_combine(rule, weight, array("d", [0.8, 0, 0]), array("d", [0.4, 0, 1]), out)
    assert list(out) == pytest.approx(expected)
