import dataclasses
import json
import pickle
from pathlib import Path

import pytest

import fastnlg
from fastnlg import Baseline
from fastnlg.cli.main import main
from fastnlg.io import storage

HARBOUR = Path(__file__).parents[2] / "examples/harbour"
FIXTURE = Path(__file__).parents[1] / "fixtures/baseline-v1.fastnlg"
GOOD, BAD, REFERENCES = (
    fastnlg.read_lines(HARBOUR / f"{name}.txt") for name in ("fluent", "literal", "reference")
)
METRICS = ["bleu", "rougeL", "ter"]


@pytest.fixture
def baseline():
    return Baseline.measure(GOOD, REFERENCES, METRICS, sources=BAD)


def test_only_a_loss_fails_whichever_way_the_metric_points(baseline):
    assert baseline.check(BAD, REFERENCES).regressions == METRICS
    assert not baseline.check(BAD, REFERENCES)
    assert baseline.check(GOOD, REFERENCES).passed
    better = baseline.check(REFERENCES, REFERENCES)
    assert better.passed
    assert {verdict.outcome for verdict in better.verdicts.values()} == {"better"}


def test_a_loss_that_chance_explains_passes(baseline):
    result = baseline.check([BAD[0], *GOOD[1:]], REFERENCES)
    assert result.passed
    assert all(verdict.loss > 0 for verdict in result.verdicts.values())


def test_the_numbers_are_those_of_compare(baseline):
    options = {"test": "randomization", "seed": 4, "groups": [n // 2 for n in range(24)]}
    now = BAD[:8] + GOOD[8:]
    expected = fastnlg.compare({"a": GOOD, "b": now}, REFERENCES, "ter", **options)["b"]["ter"]
    found = baseline.check(now, REFERENCES, "TER", **options).verdicts["ter"].now
    assert (found.difference, found.p_value) == (expected.difference, expected.p_value)


def test_a_loss_must_exceed_its_metrics_tolerance(baseline):
    loss = baseline.check(BAD, REFERENCES).verdicts["ter"].loss
    for tolerance, failed in [(loss, METRICS[:2]), (loss - 0.01, METRICS)]:
        assert baseline.check(BAD, REFERENCES, tolerance={"TER": tolerance}).regressions == failed


def test_a_tiny_test_set_passes_what_is_no_worse_and_refuses_to_judge_a_loss():
    baseline = Baseline.measure(GOOD[:5], REFERENCES[:5], METRICS)
    assert baseline.check(GOOD[:5], REFERENCES[:5]).passed
    with pytest.raises(ValueError, match=r"only 5 segments .* at least 6"):
        baseline.check([""] * 5, REFERENCES[:5])
    assert not Baseline.measure(GOOD[:6], REFERENCES[:6], METRICS).check([""] * 6, REFERENCES[:6])


@pytest.mark.parametrize("name", METRICS)
def test_the_segments_that_fell_most_are_named(baseline, name):
    now = [*GOOD[:3], GOOD[3].replace("forty", "ten"), *GOOD[4:20], "no", *REFERENCES[21:]]
    falls = baseline.check(now, REFERENCES).verdicts[name].falls
    assert [(fall.segment, fall.hypothesis) for fall in falls] == [(20, "no"), (3, now[3])]


def test_one_assertion(baseline):
    assert fastnlg.assert_no_regression(baseline, GOOD, REFERENCES).passed
    with pytest.raises(AssertionError, match=r"(?s)bleu, rougeL, ter got worse.*hypotheses\[\d+\]"):
        fastnlg.assert_no_regression(baseline, BAD, REFERENCES)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"metrics": fastnlg.BLEU(tokenize="intl")}, "tokenize:auto-13a then, tokenize:intl now"),
        ({"metrics": fastnlg.BLEU(normalize=None)}, "normalize:NFC then, the defaults now"),
        ({"metrics": fastnlg.ChrF(name="bleu")}, "other settings"),
        ({"metrics": "chrf"}, "has no chrf, only bleu, rougeL, ter"),
        ({"references": REFERENCES[::-1]}, "the references are not"),
        ({"references": [[line, line] for line in REFERENCES]}, "the references are not"),
        ({"sources": GOOD}, "the sources are not"),
        (
            {"hypotheses": GOOD[1:], "references": REFERENCES[1:]},
            "24 segments but there are now 23",
        ),
        ({"tolerance": {"blue": 1}}, "tolerance for 'blue'"),
        ({"tolerance": -1}, "tolerance is -1"),
        ({"tolerance": 1}, "rougeL runs from 0 to 1, so"),
        ({"tolerance": {"ter": 100}}, "ter runs from 0 to 100, so"),
        ({"tolerance": {"bleu": 63}}, "can lose only 62.74"),
        ({"resamples": 10}, "could never fail; ask for at least 20"),
        ({"groups": [1, 2, 3] * 8}, "could never fail"),
    ],
)
def test_what_cannot_be_compared_is_refused(baseline, changes, message):
    with pytest.raises(ValueError, match=message):
        baseline.check(**{"hypotheses": GOOD, "references": REFERENCES, **changes})


def test_the_shape_of_the_same_references_does_not_matter(baseline):
    assert baseline.check(iter(GOOD), [[line] for line in REFERENCES]).passed


def test_a_table_fitted_in_hand_is_the_same_table_later():
    baseline = pickle.loads(pickle.dumps(Baseline.measure(GOOD, REFERENCES, ["cider", "nist"])))
    assert baseline.check(BAD, REFERENCES).regressions == ["cider", "nist"]


def test_the_first_format_still_loads():
    baseline = Baseline.load(FIXTURE)
    assert baseline.scores["bleu"] == pytest.approx(62.7410, abs=1e-4)
    verdicts = baseline.check(GOOD, REFERENCES, sources=BAD).verdicts
    assert [verdicts[name].now.difference for name in METRICS] == [0, 0, 0]


def test_an_earlier_release_with_fewer_options_is_accepted(tmp_path):
    with storage.loading(FIXTURE) as stored:
        values = stored.children["bleu"].values
        values["options"].remove("lowercase")
        values["settings"] = values["settings"].replace("|lowercase:no", "")
        older = dataclasses.replace(stored, values={**stored.values, "release": "0.0.1"})
        storage.save(older, tmp_path / "older")
    baseline = Baseline.load(tmp_path / "older")
    assert baseline.check(GOOD, REFERENCES).passed
    with pytest.raises(ValueError, match=r"lowercase:yes.* now"):
        baseline.check(GOOD, REFERENCES, fastnlg.BLEU(lowercase=True))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"good": GOOD, "bad": BAD, "ref": REFERENCES}.items():
        Path(name).write_text("\n".join(["", *lines]) + "\n")

    def run(command, status):
        assert main(f"check {command} -r ref --skip-empty-references".split()) == status
        return "".join(capsys.readouterr())

    run("good --save base -m bleu,wer", 0)
    return run


def test_the_command_exits_1_and_names_lines(run):
    assert run("good --baseline base", 0).startswith("passed")
    run("bad --baseline base --tolerance 0.9,bleu=40", 0)
    bleu, wer = json.loads(run("bad --baseline base --tolerance BLEU=40 --format json", 1))
    assert (bleu["regressed"], wer["regressed"]) == (False, True)
    line = wer["worst_lines"][0]
    shown = next(row for row in run("bad --baseline base -m wer", 1).split("\n") if "line" in row)
    assert shown.startswith(f"  line {line}:")
    assert shown.endswith(repr(BAD[line - 2]))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("good --baseline none", "make it with --save"),
        ("good --baseline ref", "not a file that fastnlg saved"),
        ("good --baseline base --lowercase", "other settings"),
        ("good --baseline base --tolerance lots", "such as 0.5"),
        ("good --baseline base --tolerance bleu=0,5", "stray '5'"),
        ("good --save ref", "one of the inputs"),
        ("good bad --baseline base", "fastnlg compare"),
    ],
)
def test_bad_input_exits_2(run, command, message):
    assert message in run(command, 2)


def test_a_metric_with_a_name_of_its_own_is_remembered(run):
    run("good --save named -m bleu:name=mine", 0)
    assert run("good --baseline named", 0).startswith("passed")
    assert run("good --baseline named -m bleu:name=mine", 0).startswith("passed")


def test_saving_says_that_a_tolerance_is_not_kept(run):
    assert "does not keep the tolerance" in run("good --save base --tolerance 1", 0)
