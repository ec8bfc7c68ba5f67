"""Every entry point gives one kind of result, which behaves as plain data."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from strategies import word_segments

import fastnlg
from fastnlg import Score, Scores

HYPOTHESES, REFERENCES = word_segments(40, lengths=[5, 9, 20])
FIRST = [group[0] for group in REFERENCES]
SYSTEMS = {"old": HYPOTHESES, "<new>": FIRST}
METRICS = ["bleu", "wer"]
LABELS = ["news", "chat", "news", None] * 10


def from_files(tmp_path):
    for name, texts in [("h", HYPOTHESES), ("r", FIRST)]:
        (tmp_path / name).write_text("\n".join(texts) + "\n")
    return fastnlg.score_files(tmp_path / "h", tmp_path / "r", METRICS)[0]


def from_accumulator(_):
    accumulator = fastnlg.Accumulator(METRICS)
    accumulator.update(HYPOTHESES, FIRST)
    return accumulator.compute()


@pytest.mark.parametrize(
    "entry",
    [
        lambda _: fastnlg.score(HYPOTHESES, FIRST, METRICS),
        lambda _: fastnlg.score_systems(SYSTEMS, FIRST, METRICS)["old"],
        lambda _: fastnlg.score(HYPOTHESES, FIRST, METRICS, group_by=[0] * 40)[0],
        lambda _: fastnlg.compare(SYSTEMS, FIRST, METRICS)["old"],
        from_files,
        from_accumulator,
    ],
)
def test_every_entry_point_gives_plain_data(entry, tmp_path):
    results = entry(tmp_path)
    expected = {name: fastnlg.metric(name).corpus(HYPOTHESES, FIRST).score for name in METRICS}
    assert type(results) is Scores
    assert json.loads(json.dumps(results)) == results.to_dict() == expected
    assert {type(value) for value in results.to_dict().values()} == {float}
    assert results.to_pandas().iloc[0].to_dict() == expected

    bleu = results["BLEU"]
    assert isinstance(bleu, Score)
    assert (round(bleu, 1), f"{bleu:.2f}") == (round(bleu.score, 1), f"{bleu.score:.2f}")
    assert 0 < bleu < 100
    assert (bleu.segment_count, results.segment_count) == (40, 40)
    assert (bleu.higher_is_better, results["wer"].higher_is_better) == (True, False)
    for twin in (pickle.loads(pickle.dumps(results)), copy.deepcopy(results)):
        assert (twin, vars(twin).keys()) == (results, vars(results).keys())
        assert (twin["bleu"].signature, repr(twin)) == (bleu.signature, repr(results))


def test_a_stream_says_that_it_keeps_no_segments(tmp_path):
    with pytest.raises(AttributeError, match="segment_count"):
        from_files(tmp_path).segments_frame()


def test_frames_hold_scores():
    results = fastnlg.score_systems(SYSTEMS, FIRST, METRICS)
    assert pd.DataFrame(results).loc["bleu", "<new>"] == pytest.approx(100)
    assert pd.DataFrame(results).T.equals(results.to_pandas().rename_axis(None))
    segments = results.segments_frame()
    assert list(segments) == ["system", "bleu", "wer"]
    assert segments[segments.system == "old"].wer.tolist() == list(results["old"]["wer"].segments)


def test_a_notebook_shows_a_table_in_which_names_stay_text():
    table = fastnlg.score_systems(SYSTEMS, FIRST, METRICS)._repr_html_()
    assert "<th>system</th><th>bleu</th><th>wer</th>" in table
    assert "<td>&lt;new&gt;</td><td>100.0000</td><td>0.0000</td>" in table


def test_each_group_is_a_corpus_of_its_own():
    metrics = ["chrf", "cider", "distinct2"]
    results = fastnlg.score_systems(SYSTEMS, REFERENCES, metrics, group_by=np.array(LABELS))
    assert list(results["old"]) == ["news", "chat", None]
    for label, found in results["old"].items():
        rows = [row for row, own in enumerate(LABELS) if own == label]
        alone = fastnlg.score([HYPOTHESES[r] for r in rows], [REFERENCES[r] for r in rows], metrics)
        assert found == alone
    in_order = results["old"].segments_frame().chrf.tolist()
    assert in_order == fastnlg.ChrF().corpus(HYPOTHESES, REFERENCES).segments.tolist()
    assert results.to_pandas().index.names == ["system", "group"]
    with pytest.raises(ValueError, match="40 hypotheses but 2 items in groups"):
        fastnlg.score(HYPOTHESES, REFERENCES, group_by=["a", "b"])


def test_names_take_options_as_on_the_command_line():
    results = fastnlg.score(HYPOTHESES, FIRST, ["bleu", "bleu:tokenize=char:name=cbleu"])
    assert (
        results["cbleu"]
        == fastnlg.BLEU(tokenize="char").corpus(HYPOTHESES, FIRST)
        != results["bleu"]
    )
    with pytest.raises(ValueError, match="bleu has no option 'tokenise'; choose from"):
        fastnlg.score(HYPOTHESES, FIRST, "bleu:tokenise=char")


def test_each_text_is_tokenised_once_for_all_metrics_and_systems():
    seen = []

    def split(text):
        seen.append(text)
        return text.split()

    kinds = [fastnlg.BLEU, fastnlg.GLEU, fastnlg.Distinct, fastnlg.Entropy, fastnlg.SelfBLEU]
    systems = {name: [f"{name} {row} the tide is low" for row in range(9)] for name in "abc"}
    references = [f"{row} the tide is out" for row in range(9)]
    fastnlg.score_systems(systems, references, [kind(tokenize=split) for kind in kinds])
    assert sorted(seen) == sorted([*references, *systems["a"], *systems["b"], *systems["c"]])
