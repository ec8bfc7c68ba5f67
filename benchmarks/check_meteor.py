"""Both forms of METEOR equal their peers on real text, and Meteor 1.5 gives DSTC6's table."""

import csv
import json

import corpora
import numpy as np
import pytest
from meteor_peers import as_rows, jar_scores, jar_statistics, needs_java, nltk_wordnet
from nltk.translate.meteor_score import meteor_score

import fastnlg


@pytest.fixture(scope="module")
def dstc6_references(real_data):
    streams = map(fastnlg.read_lines, sorted(real_data.glob("dstc6/ref.*.txt")))
    return list(zip(*streams, strict=True))


@pytest.fixture(scope="module")
def segments(real_data, dstc6_references, step):
    """Translations, replies, captions and summaries, each with its references."""
    found = [(h, [r]) for h, r in zip(*corpora.translation_pairs(real_data, 1.0), strict=True)]
    for system in sorted(real_data.glob("dstc6/systems/*.txt")):
        found += zip(fastnlg.read_lines(system), dstc6_references, strict=True)
    for path in [*sorted(real_data.glob("captions/*.jsonl")), "summarization/summeval.jsonl"]:
        items = map(json.loads, fastnlg.read_lines(real_data / path))
        found += [(item["response"], item["references"]) for item in items]
    return list(zip(*found[::step], strict=True))


def test_meteor_equals_nltk(segments, tmp_path):
    split = fastnlg.Tokenizer("13a")
    with nltk_wordnet(tmp_path) as wordnet:
        expected = [
            meteor_score(split.batch(group), split(text), wordnet=wordnet)
            for text, group in zip(*segments, strict=True)
        ]
    result = fastnlg.METEOR().corpus(*segments)
    np.testing.assert_allclose(result.segments, expected, rtol=0, atol=1e-12)
    assert result.score == pytest.approx(np.mean(expected), abs=1e-12)


@needs_java
def test_meteor15_equals_the_jar(segments):
    statistics = jar_statistics(*segments, "-norm")
    result = fastnlg.METEOR15(raw_references=True).corpus(*segments)
    np.testing.assert_array_equal(result.rows, as_rows(statistics))
    scores = [*result.segments, result.score]
    np.testing.assert_allclose(scores, jar_scores(statistics), rtol=0, atol=1e-12)


def test_meteor15_gives_the_dstc6_table(real_data, dstc6_references):
    table = list(csv.DictReader(fastnlg.read_lines(real_data / "dstc6/table1.tsv"), delimiter="\t"))
    systems = [fastnlg.read_lines(real_data / f"dstc6/systems/{r['system']}.txt") for r in table]
    found = [
        fastnlg.METEOR15(raw_references=True).corpus(replies, dstc6_references).score
        for replies in systems
    ]
    assert len(found) == 20
    assert [round(score, 4) for score in found] == [float(row["METEOR"]) for row in table]
