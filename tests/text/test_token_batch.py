"""Padded arrays of ids, and rewards for each sample and for each token."""

import pickle
import random

import numpy as np
import pytest
from strategies import LENGTHS, awkward_texts

import fastnlg
from fastnlg import BLEU, ROUGE, TokenBatch, Tokens, _native

PAD, END = 0, 1


def padded(rows, end=(), left=False, pad=PAD):
    width = max(map(len, rows)) + len(end)
    fill = [[pad] * (width - len(row) - len(end)) for row in rows]
    pairs = zip(rows, fill, strict=True)
    return np.array([[*f, *r, *end] if left else [*r, *end, *f] for r, f in pairs], np.int64)


def random_rows(count, seed, lengths=LENGTHS):
    """Hypotheses, and up to three references for each, over so few ids that n-grams repeat."""
    generator = random.Random(seed)
    hypotheses, groups = [], []
    for _ in range(count):
        ids = range(2, 2 + generator.choice([1, 2, 4, 12, 60]))
        hypotheses.append(generator.choices(ids, k=generator.choice(lengths)))
        sizes = generator.choices(lengths[1:], k=generator.randint(1, 3))
        groups.append([generator.choices(ids, k=size) for size in sizes])
    return hypotheses, groups


def grouped(groups):
    flat = [text for group in groups for text in [*group, [], []][:3]]
    return TokenBatch(padded(flat, pad=-100).reshape(len(groups), 3, -1))


@pytest.mark.parametrize(
    ("row", "end", "pad", "text", "mask"),
    [
        ([5, 6, 1, 7, 0], 1, 0, [5, 6], "11100"),
        ([0, 0, 5, 6, 1], 1, 0, [5, 6], "00111"),
        ([5, 6, 7, 0, 0], 1, 0, [5, 6, 7], "11100"),
        ([-100, 5, -100, 6, -1], None, None, [5, 6], "01010"),
        ([1, 1, 5, 1, 1], 1, 1, [5], "00110"),
        ([1, 1, 1, 1, 1], 1, 1, [], "10000"),
        ([1, 5, 6, 7, 8], 1, 0, [], "10000"),
        ([0, 0, 0, 0, 0], 1, 0, [], "00000"),
        ([3, 5, 2, 6, 1], [1, 2], [0, 3], [5], "01100"),
        ([0, 1, 0, 1, 0], None, None, [0, 1, 0, 1, 0], "11111"),
    ],
)
def test_a_row_is_cut_and_unpadded(row, end, pad, text, mask):
    batch = TokenBatch(np.array([row]), end, pad)
    assert list(batch) == [text]
    assert fastnlg.Tokenizer().batch(batch) == [list(map(str, text))]
    assert batch.mask.tolist() == [[digit == "1" for digit in mask]]


def test_ids_of_every_size_are_those_of_tokens():
    generator = random.Random(0)
    ids = [max(0, 10**power + step) for power in range(19) for step in (-1, 0, 1)] + [2**63 - 1]
    ids += [*range(20_000), *(generator.randrange(10**8) for _ in range(20_000))]
    assert fastnlg.Tokenizer().batch(TokenBatch([ids])) == [list(map(str, ids))]


def test_tokens_of_any_bytes_end_where_they_did():
    texts = [text.split(" ") for text in awkward_texts(300)] + [[""] * n for n in LENGTHS]
    assert fastnlg.Tokenizer(normalize=None).batch(Tokens(texts)) == texts


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", ">i4", "u4", "i8", "u8"])
def test_any_integer_type_and_layout(dtype):
    ids = np.arange(2, 50).reshape(6, 8).astype(dtype)
    for view in (ids, ids.T, ids[::-2, ::3], np.broadcast_to(ids[0], (3, 8))):
        assert ROUGE(1).corpus(TokenBatch(view), Tokens(view.tolist())).score == 1


def test_it_is_a_column_for_metrics_and_models():
    hypotheses, groups = random_rows(40, seed=0)
    batch = pickle.loads(pickle.dumps(TokenBatch(padded(hypotheses, [END]), END, PAD)))
    lm = fastnlg.NgramModel.train(batch, order=2, discount_fallback=True)
    metrics = ["bleu", "rougeL", "wer", "cider", fastnlg.Perplexity(lm=lm)]
    found = fastnlg.score(batch, grouped(groups), metrics)
    for name, expected in fastnlg.score(Tokens(hypotheses), Tokens(groups), metrics).items():
        assert found[name].segments.tolist() == expected.segments.tolist()
    assert list(grouped(groups)) == groups


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TokenBatch([[1.5]]), "integer token ids"),
        (lambda: TokenBatch([["a"]]), "integer token ids"),
        (lambda: TokenBatch([1, 2]), r"\[rows, length\]"),
        (lambda: TokenBatch([[1, 2], [1]]), "pad them"),
        (lambda: TokenBatch(np.array([[2**63]], "u8")), "below 2"),
        (lambda: TokenBatch([[1]], eos_token_id="</s>"), "whole number"),
        (lambda: ROUGE().corpus(TokenBatch([[[1]]]), TokenBatch([[1]])), "hypotheses has the sh"),
        (lambda: fastnlg.reward().per_sample(np.ones((2, 2), int)), "TokenBatch"),
        (lambda: fastnlg.reward().per_sample(TokenBatch([[1]])), "needs references"),
        (lambda: fastnlg.reward("relevance").per_token(TokenBatch([[1]])), "needs sources"),
        (lambda: fastnlg.reward("chrf").per_sample(TokenBatch([[1]])), "decode"),
        (
            lambda: fastnlg.reward().per_sample(TokenBatch([[1]] * 3), TokenBatch([[1]] * 2)),
            "equal",
        ),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_several_samples_share_a_reference_and_a_source():
    ids = np.array([[5, 6, 1], [5, 7, 1], [8, 1, 1], [1, 1, 1], [5, 1, 1], [6, 1, 1]])
    references = TokenBatch([[5, 6], [8, -100], [-100, -100]])
    expected = np.array([1, 0.5, 1, 0, np.nan, np.nan])
    for shape in [(6, 3), (3, 2, 3)]:
        samples = TokenBatch(ids.reshape(shape), END, END)
        found = fastnlg.reward().per_sample(samples, references)
        np.testing.assert_array_equal(found, expected.reshape(shape[:-1]))
        np.testing.assert_allclose(fastnlg.reward().per_token(samples, references).sum(-1), found)
    sources = TokenBatch([[5], [8], [6]])
    found = fastnlg.reward("relevance").per_sample(samples, sources=sources)
    np.testing.assert_allclose(found, [[0.5**0.5] * 2, [1, 0], [0, 1]])


@pytest.mark.parametrize("shape", [(0, 3), (2, 0)])
def test_a_batch_without_ids(shape):
    samples, references = TokenBatch(np.ones(shape, int)), TokenBatch(np.ones((shape[0], 1), int))
    assert fastnlg.reward().per_sample(samples, references).tolist() == [0] * shape[0]
    assert fastnlg.reward().per_token(samples, references).shape == shape


def twin_gains(reward, hypothesis, references):
    """Scores every prefix by itself, as text."""
    prefixes = [" ".join(map(str, hypothesis[:end])) for end in range(len(hypothesis) + 1)]
    texts = [" ".join(map(str, reference)) for reference in references]
    return np.diff(reward(prefixes, reference=[texts] * len(prefixes)))


INCREMENTAL = [
    ROUGE("L"),
    ROUGE("L", multi_reference="separate", beta=1.2),
    ROUGE(1, measure="recall"),
    ROUGE(2, multi_reference="pooled"),
    ROUGE(4, average="micro"),
    BLEU(),
    BLEU(max_ngram_order=6, smooth_method="add-k", reference_length="average"),
]
OTHERS = ["gleu", "wer", "rougeLsum", fastnlg.METEOR(use_synonyms=False), ["bleu", "repetition"]]


@pytest.mark.filterwarnings("ignore:.*no signal")
@pytest.mark.parametrize("metric", INCREMENTAL + OTHERS, ids=lambda m: str(getattr(m, "name", m)))
def test_gains_equal_those_of_scoring_every_prefix(metric):
    incremental = metric in INCREMENTAL
    hypotheses, groups = random_rows(*((40, 1) if incremental else (20, 2, LENGTHS[:7])))
    reward, references = fastnlg.reward(metric), grouped(groups)
    for left in (False, True):
        samples = TokenBatch(padded(hypotheses, [END], left), END, PAD)
        gains = reward.per_token(samples, references)
        np.testing.assert_allclose(gains.sum(1), reward.per_sample(samples, references), atol=1e-9)
    is_token = padded(hypotheses, [END], left) > END
    assert not gains[~is_token].any()
    expected = [twin_gains(reward, *pair) for pair in zip(hypotheses, groups, strict=True)]
    np.testing.assert_allclose(gains[is_token], np.concatenate(expected), atol=1e-9)


@pytest.mark.parametrize("metric", INCREMENTAL, ids=lambda metric: metric.name)
def test_rouge_and_bleu_take_one_pass_on_any_threads(metric, monkeypatch):
    monkeypatch.delattr(_native, "id_prefixes")
    hypotheses, groups = random_rows(200, seed=3)
    batches = TokenBatch(padded(hypotheses), END, PAD), grouped(groups)
    one, many = (fastnlg.reward(metric, threads=count).per_token(*batches) for count in (1, 4))
    assert one.tolist() == many.tolist()
