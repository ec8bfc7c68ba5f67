"""The drop-in beside the real `evaluate`, on a metric script in a local folder."""

import textwrap

import pytest
from programs import run

SCRIPT = """
    import datasets
    import evaluate
    from rouge_score import rouge_scorer, scoring

    class Rouge(evaluate.Metric):
        def _info(self):
            text = datasets.Value("string")
            features = datasets.Features({"predictions": text, "references": text})
            return evaluate.MetricInfo("", "", features)

        def _compute(self, predictions, references):
            scorer = rouge_scorer.RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"])
            aggregator = scoring.BootstrapAggregator()
            for pair in zip(references, predictions):
                aggregator.add_scores(scorer.score(*pair))
            return {name: levels.mid.fmeasure for name, levels in aggregator.aggregate().items()}
"""

PROGRAM = """
    import sys, evaluate, numpy
    numpy.random.seed(3)
    numpy.random.random(5)
    both = evaluate.combine([sys.argv[1], "scripts/rouge.py"])
    words = numpy.random.choice(list("abcdefg"), (2, 40, 9))
    both.add_batch(*([" ".join(row) for row in side] for side in words))
    print(both.compute(), callable(evaluate.evaluator))
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_EVALUATE_OFFLINE", "1")
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/rouge.py").write_text(textwrap.dedent(SCRIPT))
    (tmp_path / "program.py").write_text(textwrap.dedent(PROGRAM))
    return "program.py"


def test_ours_and_a_real_module_combine_as_two_real_ones_do(program):
    expected = run(program, "scripts/rouge.py")
    assert "rouge_1_rougeLsum" in expected
    assert run("-m", "fastnlg.compat", program, "rouge") == expected
