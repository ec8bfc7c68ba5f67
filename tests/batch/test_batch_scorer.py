import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from strategies import H, R, word_segments

import fastnlg
from fastnlg import Accumulator, InputWarning
from fastnlg.base.errors import RowError
from fastnlg.batch.batch_scorer import BatchScorer, Totals
from fastnlg.core.fitting import ReferenceCounts
from fastnlg.core.registry import as_metrics
from fastnlg.text.batches import Batch

HYPOTHESES, REFERENCES = word_segments(90, lengths=[2, 5, 9, 20])
METRICS = ["bleu", "rougeL", "ter", "cider", "nist", "rare_words", "distinct2", "entropy"]


def batches(size, *columns, container=list):
    return [
        Batch(*(c and container(c[start : start + size]) for c in columns), first_row=start)
        for start in range(0, len(columns[0]), size)
    ]


def scorer_of(metrics, **options):
    return BatchScorer(as_metrics(metrics), **options)


def run(scorer, batches):
    scorer = scorer.with_counts(ReferenceCounts.of(map(scorer.count_batch, batches)))
    scorer = pickle.loads(pickle.dumps(scorer))
    scored = [pickle.loads(pickle.dumps(scorer.score(batch))) for batch in batches]
    totals = sum((each for each, _ in reversed(scored)), Totals())
    segments = {n: np.concatenate([s[n] for _, s in scored]) for n in scored[0][1]}
    return scorer.finish(totals), segments, totals


@pytest.mark.parametrize("size", [1, 7, 90])
def test_batches_give_the_scores_and_signatures_of_the_whole(size):
    metrics = [*METRICS, "self_bleu", "amfm", "perplexity:lm=references"]
    results, _, _ = run(scorer_of(metrics), batches(size, HYPOTHESES, REFERENCES))
    for name, expected in fastnlg.score(HYPOTHESES, REFERENCES, metrics).items():
        found = results[None][name]
        assert (found.score, found.signature) == (expected.score, expected.signature)


@pytest.mark.parametrize("container", [list, pa.array])
def test_each_group_is_a_corpus_and_null_hypotheses_are_skipped(container):
    groups = [["de", "fr", None][row % 7 % 3] for row in range(90)]
    hypotheses = [None if row % 5 == 0 else text for row, text in enumerate(HYPOTHESES)]
    references = [None if row % 10 == 0 else texts for row, texts in enumerate(REFERENCES)]
    results, segments, totals = run(
        scorer_of(METRICS, segments=True, skip_nulls=True),
        batches(11, hypotheses, references, None, groups, container=container),
    )
    assert (totals.segments, totals.skipped, len(results)) == (72, 18, 3)
    for group, found in results.items():
        rows = [row for row in range(90) if groups[row] == group and row % 5]
        whole = fastnlg.score([HYPOTHESES[r] for r in rows], [REFERENCES[r] for r in rows], METRICS)
        for name, expected in whole.items():
            assert found[name].score == expected.score
            assert segments[name][rows].tolist() == expected.segments.tolist()
    assert np.isnan(segments["bleu"][::5]).all()


@pytest.mark.parametrize("container", [list, pa.array])
@pytest.mark.parametrize("groups", [None, ["a", "b", "a"]])
def test_a_null_is_named_by_its_row_in_the_job(groups, container):
    scorer, holed = scorer_of("bleu"), container([*H[:2], None])
    with pytest.raises(RowError, match=r"hypotheses\[1002\] is missing"):
        scorer.score(Batch(holed, R, groups=groups, first_row=1000))
    with pytest.raises(RowError, match=r"references\[1002\] has no reference"):
        scorer.score(Batch(H, holed, groups=groups, first_row=1000))


def test_what_batches_cannot_give_is_refused_with_the_cure():
    with pytest.raises(ValueError, match="corpus score alone"):
        scorer_of("self_bleu", segments=True)
    with pytest.raises(ValueError, match=r"fitted\(all_references\)"):
        Accumulator("cider")
    with pytest.raises(ValueError, match="3 hypotheses but 2 items in groups"):
        scorer_of("bleu").score(Batch(H, R, groups=["a", "b"]))


def test_accumulators_merge_across_pickles_and_do_not_grow():
    first, second = Accumulator(), Accumulator()
    first.update(HYPOTHESES[:40], REFERENCES[:40])
    first.update([], [])
    second.update(HYPOTHESES[40:], REFERENCES[40:])
    first.merge(pickle.loads(pickle.dumps(second)), Accumulator())
    whole = fastnlg.score(HYPOTHESES, REFERENCES)
    assert [s.statistics for s in first.compute().values()] == [
        s.statistics for s in whole.values()
    ]

    size = len(pickle.dumps(first))
    for _ in range(100):
        first.update(HYPOTHESES, REFERENCES)
    assert len(pickle.dumps(first)) < size + 100

    with pytest.raises(ValueError, match="same metrics"):
        first.merge(Accumulator("chrf"))
    with pytest.raises(RowError):
        first.update([None], ["tide"])
    assert first.segments == 101 * 90
    first.reset()
    with pytest.raises(ValueError, match="no hypotheses"):
        first.compute()


def test_warnings_come_once_per_job():
    accumulator = Accumulator(["bleu", "rouge1"], skip_nulls=True)
    for _ in range(20):
        accumulator.update([*H[:2], float("nan")], ["", *R[1:]])
    with pytest.warns(InputWarning, match="bleu, rouge1: 20 of 40 .*empty reference") as caught:
        accumulator.compute()
    assert [warning.filename for warning in caught] == [__file__]
    accumulator.compute()
    assert accumulator.skipped == 20


@pytest.mark.parametrize("null", [None, np.nan, np.float32("nan"), pd.NA])
def test_every_kind_of_null_is_skipped(null):
    accumulator = Accumulator("rouge1", skip_nulls=True)
    accumulator.update([R[0], null], R[:2])
    accumulator.update(pd.Series([None, R[1]], dtype="string[python]"), R[:2])
    assert (accumulator.compute()["rouge1"].score, accumulator.skipped) == (1, 2)


def test_an_accumulator_loses_no_batch_from_threads():
    shared, other = Accumulator(["bleu", "distinct2"]), Accumulator(["bleu", "distinct2"])
    other.update(HYPOTHESES * 9, REFERENCES * 9)

    def add(index):
        shared.merge(other) if index % 4 else shared.update(HYPOTHESES * 9, REFERENCES * 9)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(40)))
    expected = fastnlg.score(HYPOTHESES * 360, REFERENCES * 360, ["bleu", "distinct2"])
    for name, found in shared.compute().items():
        assert (found.segment_count, found.score) == (90 * 360, expected[name].score)
