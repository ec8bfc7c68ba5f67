import pickle
import struct
from dataclasses import replace
from functools import reduce
from pathlib import Path

import pytest
from strategies import H, R, word_segments

import fastnlg
from fastnlg import NIST, CIDEr, CIDErTable, FormatError, NISTTable, Tokenizer, Tokens
from fastnlg.io import storage

pytestmark = pytest.mark.filterwarnings("ignore:.*empty reference")

HYPOTHESES, REFERENCES = word_segments(600)


@pytest.fixture(params=[NIST, CIDEr])
def metric(request):
    return request.param


@pytest.fixture
def kind(metric):
    return metric.table_type


def segments(metric, table):
    return metric(table=table).corpus(HYPOTHESES, REFERENCES).segments.tolist()


def test_a_table_gives_the_scores_of_counting_in_hand(metric, kind):
    in_hand = metric().corpus(HYPOTHESES, REFERENCES)
    assert segments(metric, kind.fit(REFERENCES)) == in_hand.segments.tolist()


def test_threads_change_no_stored_byte(kind):
    one, many = (kind.fit(REFERENCES, threads=threads) for threads in (1, 5))
    assert one.to_stored() == many.to_stored()


def test_a_sum_in_any_order_is_the_table_of_the_whole(metric, kind):
    whole = kind.fit(REFERENCES)
    parts = [kind.fit(part) for part in (REFERENCES[:1], REFERENCES[1:400], REFERENCES[400:])]
    for merged in (sum(parts), sum(reversed(parts))):
        assert (merged, hash(merged), repr(merged)) == (whole, hash(whole), repr(whole))
        assert segments(metric, merged) == segments(metric, whole)
    assert parts[1] + parts[1] == kind.fit(REFERENCES[1:400] * 2)


def test_other_references_give_another_signature(kind):
    groups = [["a b"], ["b a"], ["a b", ""], ["a b", "a b"], ["a", "b"], ["ab"], [["a", "b"]]]
    assert len({kind.fit(references).signature for references in groups}) == len(groups)


@pytest.mark.parametrize("name", ["table", "table.gz"])
def test_it_survives_files_and_pickling(metric, kind, tmp_path, name):
    table = kind.fit(REFERENCES, tokenize=Tokenizer("intl", lowercase=True))
    table.save(tmp_path / name)
    assert kind.load(tmp_path / name) == pickle.loads(pickle.dumps(table)) == table
    assert segments(metric, tmp_path / name) == segments(metric, table)


def test_files_of_the_first_release_load(metric, kind):
    path = Path(__file__).parents[1] / "fixtures" / f"{metric().name}-table-v1.fastnlg"
    tokenizer = Tokenizer("13a" if metric is NIST else "none", normalize=None)
    assert kind.load(path) == kind.fit(R, tokenize=tokenizer)


def test_a_function_must_be_passed_again(metric, kind, tmp_path):
    table = kind.fit(R, tokenize=str.split)
    table.save(tmp_path / "table")
    with pytest.raises(FormatError, match="pass it again"):
        kind.load(tmp_path / "table")
    assert metric(table=tmp_path / "table", tokenize=str.split).table == table


def test_tokens_count_as_their_words(kind):
    assert kind.fit(Tokens([text.split() for text in R])) == kind.fit(R)


@pytest.mark.parametrize(
    "ngrams", [(0, 0, 1), (2**32 - 1, 99, 1), (2**32 - 1, 0, 0), (2**32 - 1, 0, 9), (1,)]
)
def test_inconsistent_files_are_refused(kind, tmp_path, ngrams):
    stored = kind.fit(["low tide"]).to_stored()
    sections = {**stored.sections, "ngrams": struct.pack(f"<{len(ngrams)}I", *ngrams)}
    storage.save(replace(stored, sections=sections), tmp_path / "table")
    with pytest.raises(FormatError, match="inconsistent"):
        kind.load(tmp_path / "table")


def test_counts_never_overflow(kind):
    with pytest.raises(ValueError, match="holds at most"):
        reduce(lambda table, _: table + table, range(32), kind.fit(R))


def test_tables_that_do_not_fit_are_refused(metric, kind):
    with pytest.raises(ValueError, match="same order and tokeniser"):
        kind.fit(R) + kind.fit(R, tokenize="char")
    with pytest.raises(ValueError, match="pass n=2"):
        metric(table=kind.fit(R, 2))
    with pytest.raises(ValueError, match="counted under the tokeniser"):
        metric(table=kind.fit(R), lowercase=True)
    with pytest.raises(ValueError, match="no references"):
        kind.fit([])


def test_one_metrics_table_is_not_the_others(tmp_path):
    NISTTable.fit(R).save(tmp_path / "table")
    with pytest.raises(FormatError, match="holds a NIST table, not a CIDEr table"):
        CIDEr(table=tmp_path / "table")
    with pytest.raises(TypeError, match="pass a NISTTable"):
        NIST(table=CIDErTable.fit(R))
    with pytest.raises(TypeError):
        NISTTable.fit(R) + CIDErTable.fit(R)


def test_without_a_table_there_is_no_common_scale(metric):
    with pytest.raises(ValueError, match="has no model or table"):
        metric().sentence(H[0], R[0])
    batch = fastnlg.score(H, R, [metric()])[metric().name].statistics
    with pytest.raises(ValueError, match="its own scale"):
        batch + batch


def test_a_tokenizers_steps_must_be_the_tables_too():
    with pytest.raises(ValueError, match=r"counted under the tokeniser NFC.auto-13a, not NFC.lc"):
        NIST(table=NISTTable.fit(["Low tide"]), tokenize=Tokenizer("13a", lowercase=True))
