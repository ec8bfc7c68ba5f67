import gc
import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st
from strategies import H, R

import fastnlg
from fastnlg import BLEU, Tokens, _native
from fastnlg.text.inputs import as_column, as_corpus, as_texts, missing_rows

STRINGS = [pa.string(), pa.large_string(), pa.string_view()]
INDICES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DICTIONARIES = [pa.dictionary(pa.type_for_alias(index), pa.string()) for index in INDICES]
texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=20)


def borrowed(column, lists=False):
    held = as_column(column, "texts", lists)
    assert isinstance(held, _native.ArrowColumn)
    return held


def as_strings(items):
    """Bytes that claim to be strings, as a file's may."""
    return pa.array(items, pa.binary()).view(pa.string())


@given(st.lists(st.none() | texts), st.sampled_from(STRINGS + DICTIONARIES), st.integers(0, 9))
def test_slices_and_chunks_of_every_layout_give_their_texts(items, kind, cut):
    array = pa.array(["before"] * cut + items + ["after"], kind)[cut:-1]
    present = [row for row, item in enumerate(items) if item is not None]
    for column in (array, pa.chunked_array([array[:cut], array[:0], array[cut:]])):
        held = borrowed(column)
        assert missing_rows(held) == [row for row, item in enumerate(items) if item is None]
        found = as_texts(held.take(np.array(present, np.int64)), "texts").to_list()
        assert found == [items[row] for row in present]


@given(
    st.lists(st.tuples(st.none() | texts, texts, st.none() | texts), min_size=1),
    st.sampled_from([pa.list_, pa.large_list, lambda kind: pa.list_(kind, 3)]),
    st.sampled_from([*STRINGS, DICTIONARIES[2]]),
)
def test_lists_of_references_lose_only_their_nulls(groups, listed, kind):
    column = pa.array([None, ["a", "b", "c"], *groups], listed(kind))[2:]
    hypotheses = [""] * len(groups)
    found = as_corpus(hypotheses, borrowed(column, lists=True), None)
    expected = as_corpus(hypotheses, groups, None)
    assert found.references.to_list() == expected.references.to_list()
    assert found.reference_starts() == expected.reference_starts()
    assert found.references_per_segment() == expected.references_per_segment()


@pytest.mark.parametrize(
    "container",
    [
        pl.Series,
        lambda items: pl.concat([pl.Series(["x", items[0]]), pl.Series(items[1:])])[1:],
        lambda items: pl.Series(items, dtype=pl.Categorical),
        lambda items: pd.Series(items, dtype="string[pyarrow]"),
        lambda items: pd.Series(items, dtype="category"),
    ],
)
def test_data_frame_columns_are_borrowed_and_score_as_lists(container):
    if not hasattr(container(H), "__arrow_c_stream__"):
        pytest.skip("a pandas Series exports Arrow data only from pandas 3 on")
    hypotheses = ["паром уходит в полдень, 3.5 часа", "I 😀 Café", H[2]]
    references = pl.Series([["паром уходит в час", R[0]], ["i 😀 café"], [R[2]]])
    metrics = ["bleu", "chrf", "rougeL", "ter", "cer", "cider"]
    found = fastnlg.score(borrowed(container(hypotheses)), borrowed(references, True), metrics)
    for name, expected in fastnlg.score(hypotheses, references.to_list(), metrics).items():
        assert found[name].statistics == expected.statistics


def test_a_datasets_column_is_borrowed_in_its_order_unless_it_is_transformed():
    datasets = pytest.importorskip("datasets")
    dataset = datasets.Dataset.from_dict({"text": H, "answers": [[r, "tide"] for r in R]})
    chosen = dataset.select([2, 0])
    corpus = as_corpus(borrowed(chosen["text"]), borrowed(chosen["answers"], True), None)
    assert corpus.hypotheses.to_list() == [H[2], H[0]]
    assert corpus.references.to_list() == [R[2], "tide", R[0], "tide"]
    loud = dataset.with_transform(lambda rows: {"text": [text.upper() for text in rows["text"]]})
    assert as_texts(loud["text"], "texts").to_list() == [text.upper() for text in H]


def test_columns_of_objects_keep_their_meaning():
    tokens = [Tokens(text.split()) for text in R]
    expected = BLEU().corpus(H, R).score
    assert BLEU().corpus(pl.Series(H, dtype=pl.Object), pd.Series(tokens)).score == expected
    for dtype in (object, "string[python]"):
        assert as_texts(pd.Series(["\ud800"], dtype=dtype), "texts").to_list() == ["\ud800"]


@pytest.mark.parametrize(
    ("hypotheses", "references", "error", "message"),
    [
        (pa.chunked_array([H[:2], [None]], pa.string()), R, ValueError, r"ses\[2\] is missing"),
        (pa.nulls(3), R, ValueError, r"hypotheses\[0\] is missing"),
        (H, pa.array([[R[0]], [None], []]), ValueError, r"references\[1\] has no reference"),
        (H, pl.Series([R[0], R[1], None]), ValueError, r"references\[2\] has no reference"),
        (H, pa.array(R[:2]), ValueError, "3 hypotheses but 2"),
        (pa.array([], pa.string()), [], ValueError, "no hypotheses"),
        (as_strings([b"a", b"caf\xe9", b"c"]), R, ValueError, r"ses\[1\] is not valid UTF-8"),
        (as_strings([b"a", b"\xc3", b"\xa9"]), R, ValueError, r"ses\[1\] is not valid UTF-8"),
        (pa.DictionaryArray.from_arrays([0, 9, 1], H, safe=False), R, ValueError, "damaged"),
        (pa.array([h.split() for h in H]), R, TypeError, "Tokens"),
        (pa.array([b"tide"]), ["tide"], TypeError, "decode"),
        (pa.table({"text": H}), R, TypeError, "one of its columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rows_are_named(hypotheses, references, error, message):
    with pytest.raises(error, match=message):
        BLEU().corpus(hypotheses, references)


def test_utf8_is_accepted_exactly_where_python_accepts_it():
    leads = b"\x7f\x80\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
    seconds, others = b"a\x80\x8f\x90\x9f\xa0\xbf\xc2", b"a\x80"
    whole = map(bytes, itertools.product(leads, seconds, others, others))
    sequences = {sequence[:size] for sequence in whole for size in range(1, 5)}
    for sequence, before in itertools.product(sequences, [0, 7, 13, 14, 15, 1021, 1022, 1023]):
        data = b"x" * before + sequence
        if "\ufffd" in data.decode(errors="replace"):
            with pytest.raises(ValueError, match="not valid UTF-8"):
                as_texts(as_strings([data]), "texts")
        else:
            assert as_texts(as_strings([data]), "texts").to_list() == [data.decode()]


def test_the_buffers_live_exactly_as_long_as_the_texts():
    gc.collect()
    before = pa.total_allocated_bytes()
    column = as_texts(pa.chunked_array([H * 100, R * 100]), "texts")
    assert pa.total_allocated_bytes() > before
    assert column.to_list() == H * 100 + R * 100
    del column
    assert pa.total_allocated_bytes() == before


def test_polars_input_needs_no_pyarrow():
    program = (
        "import sys, polars, fastnlg; column = polars.Series(['low tide']);"
        "print(fastnlg.ROUGE(1).corpus(column, column).score, 'pyarrow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"1.0", b"False"]
