"""BLEU, chrF and ROUGE equal their peers on real text."""

import json

import numpy as np
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

import fastnlg

ROUGE_TYPES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]


def test_bleu_of_every_translation_system(real_data, step):
    tasks = [path.parent for path in sorted(real_data.glob("mt/*/*/ref.A.txt"))]
    assert tasks
    for task in tasks:
        tokenize = {"zh": "zh", "ja": "char"}.get(task.name[-2:], "13a")
        streams = [fastnlg.read_lines(path)[::step] for path in sorted(task.glob("ref.*.txt"))]
        peer = sacrebleu.BLEU(tokenize=tokenize, references=streams, force=True)
        sentence_peer = sacrebleu.BLEU(effective_order=True)
        for system in sorted(task.glob("systems/*.txt")):
            hypotheses = fastnlg.read_lines(system)[::step]
            result = fastnlg.BLEU(tokenize=tokenize).corpus(hypotheses, zip(*streams, strict=True))
            rows = peer._extract_corpus_statistics(hypotheses, None)
            assert np.asarray(result.rows).tolist() == rows, system
            assert result.score == pytest.approx(peer._aggregate_and_compute(rows).score, abs=1e-9)
            segments = [sentence_peer._compute_score_from_stats(row).score for row in rows]
            np.testing.assert_allclose(result.segments, segments, rtol=0, atol=1e-9)


@pytest.mark.parametrize("stem", [False, True])
@pytest.mark.parametrize(
    "name", ["summeval", "realsumm", "xsum_brio", "squality", "squality_long_pairs"]
)
def test_rouge_of_every_summary(real_data, step, name, stem):
    lines = fastnlg.read_lines(real_data / f"summarization/{name}.jsonl")
    items = list(map(json.loads, lines[::step]))
    hypotheses, references = [i["response"] for i in items], [i["references"] for i in items]
    expected = list(map(RougeScorer(ROUGE_TYPES, stem).score_multi, references, hypotheses))
    as_cited = {"tokenize": "ascii", "use_stemmer": stem, "raw_references": True}
    metrics = [fastnlg.ROUGE(kind, **as_cited) for kind in ROUGE_TYPES[:3]]
    metrics.append(fastnlg.ROUGE("rougeLsum", split_summaries=False, **as_cited))
    for kind, result in fastnlg.score(hypotheses, references, metrics).items():
        found = np.transpose([part.segments for part in [*result.parts.values(), result]])
        np.testing.assert_allclose(found, [scores[kind] for scores in expected], rtol=0, atol=1e-12)


@pytest.mark.parametrize("word_order", [0, 2])
def test_chrf_of_every_translation_task(real_data, step, word_order):
    peer = sacrebleu.CHRF(word_order=word_order)
    metric = fastnlg.ChrF(word_order=word_order, tokenize="char")
    for reference in sorted(real_data.glob("mt/*/*/ref.A.txt")):
        task = reference.parent
        streams = [fastnlg.read_lines(path)[::step] for path in sorted(task.glob("ref.*.txt"))]
        hypotheses = fastnlg.read_lines(min(task.glob("systems/*.txt")))[::step]
        result = metric.corpus(hypotheses, zip(*streams, strict=True))
        rows = peer._extract_corpus_statistics(hypotheses, streams)
        assert result.segments.tolist() == list(map(peer._compute_f_score, rows)), task
        assert result.score == peer._aggregate_and_compute(rows).score
