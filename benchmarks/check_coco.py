"""COCO's scorers and tokeniser equal pycocoevalcap on real text, and give the DSTC6 table."""

import csv
import json

import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

import fastnlg

pytestmark = pytest.mark.filterwarnings("ignore::fastnlg.InputWarning")

COLUMNS = {"BLEU_4": "coco_bleu4", "ROUGE_L": "coco_rougeL", "CIDEr": "cider"}


def at_spaces(name):
    """The metric as pycocoevalcap applies it to text that is tokenised already."""
    return fastnlg.metric(name, tokenize="each-space" if name == "coco_rougeL" else "none")


def read_items(path):
    return [item for item in map(json.loads, fastnlg.read_lines(path)) if item["response"]]


def dstc6_references(data):
    return list(zip(*map(fastnlg.read_lines, sorted(data.glob("dstc6/ref.*.txt"))), strict=True))


def java(groups):
    captions = {i: [{"caption": text} for text in group] for i, group in enumerate(groups)}
    return list(PTBTokenizer().tokenize(captions).values())


def assert_equal_scores(hypotheses, references, tokenized=None):
    results, truths = (
        dict(enumerate(c)) for c in tokenized or ([[h] for h in hypotheses], references)
    )
    bleus, segment_bleus = Bleu().compute_score(truths, results, verbose=0)
    expected = {f"coco_bleu{n + 1}": (bleus[n], segment_bleus[n]) for n in range(4)}
    expected["coco_rougeL"] = Rouge().compute_score(truths, results)
    expected["cider"] = Cider().compute_score(truths, results)
    metrics = list(map(fastnlg.metric if tokenized else at_spaces, expected))
    for name, found in fastnlg.score(hypotheses, references, metrics).items():
        corpus, segments = expected[name]
        np.testing.assert_allclose(
            [found.score, *found.segments],
            [corpus, *segments],
            rtol=1e-11,
            atol=0 if "bleu" in name else 1e-11,
            err_msg=name,
        )


def test_dstc6_table_1_to_the_printed_digit(real_data):
    table = list(csv.DictReader(fastnlg.read_lines(real_data / "dstc6/table1.tsv"), delimiter="\t"))
    systems = {
        row["system"]: fastnlg.read_lines(real_data / f"dstc6/systems/{row['system']}.txt")
        for row in table
    }
    scores = fastnlg.score_systems(
        systems, dstc6_references(real_data), map(at_spaces, COLUMNS.values())
    )
    printed = {(row["system"], column): float(row[column]) for row in table for column in COLUMNS}
    assert len(printed) == 60
    assert {(s, c): round(scores[s][COLUMNS[c]].score, 4) for s, c in printed} == printed


def test_every_dstc6_reply(real_data, step):
    references = [list(group) for group in dstc6_references(real_data)[::step]]
    for path in sorted(real_data.glob("dstc6/systems/*.txt")):
        assert_equal_scores(fastnlg.read_lines(path)[::step], references)


@pytest.mark.parametrize("name", ["flickr8k_expert", "thumb_coco"])
def test_every_caption(real_data, step, name):
    items = read_items(real_data / f"captions/{name}.jsonl")
    hypotheses, references = [i["response"] for i in items], [i["references"] for i in items]
    tokenized = java([[text] for text in hypotheses]), java(references)
    ptb = fastnlg.Tokenizer("ptb")
    assert [[" ".join(tokens)] for tokens in ptb.batch(hypotheses)] == tokenized[0]
    assert [list(map(" ".join, ptb.batch(group))) for group in references] == tokenized[1]
    sample = [column[::step] for column in tokenized]
    assert_equal_scores(hypotheses[::step], references[::step], sample)


@pytest.mark.parametrize("folder", ["dstc6", "dialogue", "summarization", "mt"])
def test_the_tokeniser_on_other_text(real_data, step, folder):
    texts = [
        t for path in sorted(real_data.glob(f"{folder}/**/*.txt")) for t in fastnlg.read_lines(path)
    ]
    for path in sorted(real_data.glob(f"{folder}/*.jsonl")):
        for item in map(json.loads, fastnlg.read_lines(path)):
            texts += [
                item.get("response"),
                *(item.get("references") or []),
                *(item.get("context") or []),
            ]
    # Java would take any kind of line end for the end of the caption.
    texts = [" ".join(text.splitlines()) for text in dict.fromkeys(texts) if text][::step]
    expected = [pair[0] for pair in java([text, "A dog"] for text in texts)]
    found = map(" ".join, fastnlg.Tokenizer("ptb").batch(texts))
    different = [text for text, a, b in zip(texts, found, expected, strict=True) if a != b]
    print(f"\n{folder}: {len(different)} of {len(texts)} texts differ", *different[:5], sep="\n")
    assert len(different) <= len(texts) / 1000
