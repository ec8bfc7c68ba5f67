"""lm-eval's aggregations, and its bootstrap in a process pool, with and without the drop-in."""

import subprocess
import sys

import pytest

PROGRAM = """
import multiprocessing, random, sys
from lm_eval.api import metrics

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    generator = random.Random(0)
    words = "the ferry leaves north pier at noon, tickets cost 3.50 on board. Café".split()
    def sentence():
        return " ".join(generator.choices(words, k=generator.randint(4, 12)))
    single = [(sentence(), sentence()) for _ in range(30)]
    several = [([sentence() for _ in range(3)], [sentence()]) for _ in range(10)]
    for aggregation in (metrics.bleu, metrics.chrf, metrics.chrfpp, metrics.ter):
        error = metrics.stderr_for_metric(aggregation, bootstrap_iters=10)
        print(aggregation(single), aggregation(several), error(single))
    print(metrics.sacrebleu.__name__)
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_scores_and_standard_errors(tmp_path, method):
    script = tmp_path / "aggregate.py"
    script.write_text(PROGRAM, "utf-8")
    (*ours, our_module), (*theirs, their_module) = (
        subprocess.check_output([sys.executable, *flags, script, start], text=True).splitlines()
        for flags, start in [(["-m", "fastnlg.compat"], method), ([], "fork")]
    )
    assert (our_module, their_module) == ("fastnlg.compat.sacrebleu", "sacrebleu")
    assert len(ours) == 8
    assert ours == theirs
