"""BERTScore on SummEval, or on generated text of its shape: 17 systems and 11 references."""

import json

import corpora
import pytest
from race import Peer

import fastnlg

bert_score = pytest.importorskip("bert_score", reason="needs torch: pip install bert-score==0.3.13")

MODEL, LAYER = "sentence-transformers/all-MiniLM-L6-v2", 5
ARTICLES, SYSTEMS, REFERENCES = 100, 17, 11


@pytest.fixture
def summaries(data, scale):
    articles = max(1, round(ARTICLES * scale))
    if data is None:
        size = SYSTEMS + REFERENCES
        texts = corpora.generated_sentences(articles * size, seed=3)
        groups = [texts[at : at + size] for at in range(0, len(texts), size)]
        pairs = [(text, group[SYSTEMS:]) for group in groups for text in group[:SYSTEMS]]
    else:
        rows = list(map(json.loads, fastnlg.read_lines(data / "summarization/summeval.jsonl")))
        kept = set(list(dict.fromkeys(row["item"] for row in rows))[:articles])
        pairs = [(row["response"], row["references"]) for row in rows if row["item"] in kept]
    return list(zip(*pairs, strict=True))


@pytest.mark.slow
def test_bertscore(race, summaries):
    """Both have their model loaded before the clock starts. The peer uses every core."""
    metric = fastnlg.BERTScore(model=MODEL, layer=LAYER, device="cpu")
    scorer = bert_score.BERTScorer(model_type=MODEL, num_layers=LAYER, device="cpu")
    metric.sentence("low tide", "high tide")

    def ours(hypotheses, references, threads):
        return metric.corpus(hypotheses, references, threads=threads).segments

    def theirs(hypotheses, references):
        return scorer.score(hypotheses, references)[2].numpy()

    peer = Peer("bert-score", theirs, tolerance=1e-5)
    race("BERTScore, 11 references", summaries, ours, [peer], rounds=1)
